id: rffi_verdict_board
label: Verdict Board
category: '[RFFI]'
flags: [python]

parameters:
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- id: verdicts
  domain: message
  optional: true
- id: alerts
  domain: message
  optional: true

templates:
  imports: from gnuradio import rffi
  make: |-
    rffi.verdict_board()
    ${gui_hint() % f'self.{id}.widget'}

documentation: |-
  Shows an Identifier's results in the window of a QT GUI flowgraph: the verdicts so far for each of the 200 most heard addresses, and each alert with its reasons.

  Inputs
  verdicts, alerts: the Identifier's outputs of those names.

file_format: 1
