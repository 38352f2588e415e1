"""From a command's options to frames: sources, tuning and the run loop. It knows no dataset.

`opening.open_input` gives a stream for each channel that the `options.InputOptions` want, and
`reception.Reception` puts a receiver on each stream and runs them.
"""
