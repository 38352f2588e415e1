id: rffi_preamble_tap
label: Preamble Tap
category: '[RFFI]'
flags: [python]

parameters:
- id: addresses
  label: Addresses
  dtype: raw
  default: '[]'
- id: center_frequency_hz
  label: Center Frequency (Hz)
  dtype: real
  default: '0'

inputs:
- label: frames
  domain: stream
  dtype: byte
  vlen: 16384

outputs:
- label: frames
  domain: stream
  dtype: byte
  vlen: 16384
  optional: true
- label: rftap
  domain: stream
  dtype: byte
  vlen: 16384
  optional: true
- id: pdus
  domain: message
  optional: true

templates:
  imports: from gnuradio import rffi
  make: rffi.preamble_tap(${addresses}, ${center_frequency_hz})

documentation: |-
  Picks the frame that stands for each burst in a dataset, and makes RFtap records for Wireshark.

  Input
  frames: from Frame Decoder.

  Outputs
  frames: one item for each MPDU, or for each burst that yields none, whatever its address. The item that stands for a burst in a dataset is marked as selected.
  rftap: an RFtap record, with the preamble, of each good frame that passes the address filter. It works only if frames is connected too.
  pdus: those same frames as PDUs. Messages have no back-pressure, so a slow consumer's queue grows.

  Parameters
  Addresses: the transmitters to let through, such as ['24:d7:eb:38:c7:e8']; empty for all.
  Center Frequency: the channel's centre, unless an rx_freq tag gives it; 0 if unknown.

file_format: 1
