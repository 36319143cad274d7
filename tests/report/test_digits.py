from severity_assets.report.wording import fixed, loss, percent, rate, score


def test_digits_follow_precision():
    assert score(0.90871, [0.8912, 0.9241]) == "0.909 (0.891 to 0.924)"
    assert score(0.7123, [0.68, 0.7449]) == "0.71 (0.68 to 0.74)"
    shown = [percent(value) for value in (0, 0.00171, 0.09999, 0.534, 0.99999, None)]
    assert shown == ["0%", "0.17%", "10%", "53%", "99.9%", "undefined"]
    assert fixed(-0.0001) == "0.000"
    assert [loss(0.53951), loss(0.010437), loss(0.00052, like=0.0104)] == [
        "0.540",
        "0.0104",
        "0.0005",
    ]
    assert rate(0.0098, [0.0001, 0.502]) == "1% (0% to 50%)"
    assert rate(0.001, [0, 0.502]) == "0.10% (0% to 50%)"
    assert rate(0.00099, [0.00058, 0.0017]) == "0.10% (0.06% to 0.17%)"
