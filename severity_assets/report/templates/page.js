const byId = (id) => document.getElementById(id);
const whole = (number) => Math.round(number).toLocaleString("en-US");
const inPercent = (share) => Number((share * 100).toPrecision(6));
const selectedGains = () => JSON.parse(byId("review-model").selectedOptions[0].dataset.gains);

function showReview() {
  const gains = selectedGains();
  const position = byId("review-share").valueAsNumber;
  const share = gains.shares[position];
  const reviewed = Math.round(share * Number(byId("slider").dataset.rows));
  const found = Math.round(gains.found[position]);
  const label = `${inPercent(share)}%`;
  byId("review-share").setAttribute("aria-valuetext", label);
  byId("share").textContent = label;
  byId("reviewed").textContent = whole(reviewed);
  byId("found").textContent = whole(found);
  byId("missed").textContent = whole(Math.round(gains.found.at(-1)) - found);
  byId("false-alarms").textContent = whole(reviewed - found);
}

// A typed share moves the slider to the nearest one that was measured.
function followBox() {
  const typed = byId("review-percent").valueAsNumber / 100;
  if (Number.isNaN(typed)) return;
  const distances = selectedGains().shares.map((share) => Math.abs(share - typed));
  byId("review-share").value = distances.indexOf(Math.min(...distances));
}

function followSlider() {
  const share = selectedGains().shares[byId("review-share").valueAsNumber];
  byId("review-percent").value = inPercent(share);
}

// The page has no slider where the worst class has too few cases.
if (byId("slider")) {
  byId("review-percent").addEventListener("input", followBox);
  byId("review-percent").addEventListener("blur", followSlider);
  byId("review-share").addEventListener("input", followSlider);
  byId("slider").addEventListener("input", showReview);
  byId("slider").addEventListener("submit", (event) => event.preventDefault());
  showReview();
}

// A table that is wider than its box says so, and a keyboard can then scroll it.
const widths = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const scrolls = target.scrollWidth > target.clientWidth + 1;
    target.classList.toggle("scrolls", scrolls);
    target.tabIndex = scrolls ? 0 : -1;
  }
});
document.querySelectorAll(".scroll").forEach((box) => widths.observe(box));
