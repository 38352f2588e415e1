id: rffi_sync_short
label: Sync Short
category: '[RFFI]'
flags: [python]

inputs:
- label: samples
  domain: stream
  dtype: complex

outputs:
- label: detections
  domain: stream
  dtype: byte
  vlen: 16

templates:
  imports: from gnuradio import rffi
  make: rffi.sync_short()

documentation: |-
  Finds short training fields and their coarse CFO, blind to DC and tones.

  Input
  samples: complex samples at 20 MS/s, at any scale. Connect the same output to Sync Long and Frame Equalizer.

  Output
  detections: for Sync Long.

file_format: 1
