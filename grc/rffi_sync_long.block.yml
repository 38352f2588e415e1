id: rffi_sync_long
label: Sync Long
category: '[RFFI]'
flags: [python]

inputs:
- label: samples
  domain: stream
  dtype: complex
- label: detections
  domain: stream
  dtype: byte
  vlen: 16

outputs:
- label: preambles
  domain: stream
  dtype: byte
  vlen: 16

templates:
  imports: from gnuradio import rffi
  make: rffi.sync_long()

documentation: |-
  Confirms the long training field, times the burst to the sample and refines its CFO.

  Inputs
  samples: the same output that feeds Sync Short.
  detections: from Sync Short.

  Output
  preambles: for Frame Equalizer.

file_format: 1
