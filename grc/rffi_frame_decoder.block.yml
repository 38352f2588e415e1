id: rffi_frame_decoder
label: Frame Decoder
category: '[RFFI]'
flags: [python]

inputs:
- label: soft_bursts
  domain: stream
  dtype: byte

outputs:
- label: frames
  domain: stream
  dtype: byte
  vlen: 16384

templates:
  imports: from gnuradio import rffi
  make: rffi.frame_decoder()

documentation: |-
  Viterbi decoding, descrambling, A-MPDU splitting, FCS and transmitter address.

  Input
  soft_bursts: from Frame Equalizer, directly.

  Output
  frames: one item for each MPDU, or for each burst that yields none; for Preamble Tap.

file_format: 1
