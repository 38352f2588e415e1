id: rffi_receiver
label: Receiver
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
- id: start_time_s
  label: Start Time (s)
  dtype: real
  default: '0'
  hide: part

inputs:
- label: samples
  domain: stream
  dtype: complex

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
  make: rffi.receiver(${addresses}, ${center_frequency_hz}, ${start_time_s})

documentation: |-
  The whole 802.11a/g/n receiver: Sync Short, Sync Long, Frame Equalizer, Frame Decoder and Preamble Tap. It decodes 6 to 54 Mb/s and one-stream HT-mixed MCS 0 to 7, and has nothing to tune.

  Input
  samples: complex samples at 20 MS/s, at any scale. rx_time tags date the frames; a frame across a jump in them is dropped.

  Outputs
  frames: one item for each MPDU, or for each burst that yields none, whatever its address. The item that stands for a burst in a dataset is marked as selected.
  rftap: an RFtap record, with the preamble, of each good frame that passes the address filter. It works only if frames is connected too.
  pdus: those same frames as PDUs. Messages have no back-pressure, so a slow consumer's queue grows.

  Parameters
  Addresses: the transmitters to let through, such as ['24:d7:eb:38:c7:e8']; empty for all.
  Center Frequency: written into the RFtap records; 0 if unknown.
  Start Time: the time of the first sample, unless an rx_time tag gives it.

file_format: 1
