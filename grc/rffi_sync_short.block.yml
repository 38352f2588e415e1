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
  Finds the short training fields that open OFDM frames, and estimates their carrier frequency offset (CFO). DC and steady tones do not disturb it.

  Input
  samples: complex samples at 20 MS/s, at any scale. Connect the same output to Sync Long and Frame Equalizer.

  Output
  detections: for Sync Long.

file_format: 1
