id: rffi_frame_decoder
label: Frame Decoder
category: '[RFFI]'
flags: [python]

inputs:
- label: bursts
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
  Splits A-MPDUs, checks each FCS, and reads the frame type and the transmitter address.

  Input
  bursts: from Frame Equalizer, directly.

  Output
  frames: one item for each MPDU, or for each burst that yields none; for Preamble Tap.

file_format: 1
