"""Every sentence that makes a claim about a result, as a function of the metrics.

The page, the Markdown and the terminal all take their sentences from here. A function returns
None, or leaves a sentence out of its list, where there is nothing true to say.
"""
