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
- id: bandwidth_hz
  label: Bandwidth (Hz)
  dtype: real
  default: 20e6
  hide: part
- id: wide_rate_hz
  label: Wide Rate (Hz)
  dtype: real
  default: '0'
  hide: part
- id: wide_offset_hz
  label: Wide Offset (Hz)
  dtype: real
  default: '0'
  hide: part

inputs:
- label: samples
  domain: stream
  dtype: complex
- label: wide
  domain: stream
  dtype: complex
  optional: true
  hide: ${ not wide_rate_hz }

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
  make: rffi.receiver(${addresses}, ${center_frequency_hz}, ${start_time_s}, ${bandwidth_hz}, ${wide_rate_hz}, ${wide_offset_hz})

documentation: |-
  The whole 802.11 receiver: Sync Short, Sync Long, Frame Equalizer, Frame Decoder and Preamble Tap. It decodes frames of one stream, measures their fingerprints, and has nothing to tune.

  Input
  samples: complex samples at 20 MS/s, at any scale; Tuner makes them from other rates. rx_time tags date the frames; a frame across a jump in them is dropped. rx_freq tags give their frequency.

  Outputs
  frames: one item for each MPDU, or for each burst that yields none, whatever its address. The item that stands for a burst in a dataset is marked as selected.
  rftap: an RFtap record, with the preamble, of each good frame that passes the address filter. It works only if frames is connected too.
  pdus: those same frames as PDUs. Messages have no back-pressure, so a slow consumer's queue grows.

  Parameters
  Addresses: the transmitters to let through, such as ['24:d7:eb:38:c7:e8']; empty for all.
  Center Frequency: the channel's centre, unless an rx_freq tag gives it; 0 if unknown.
  Start Time: the time of the first sample, unless an rx_time tag gives it.
  Bandwidth: 20e6, or 10e6 or 5e6 for a narrow channel. It is also the sample rate.
  Wide Rate: 0, or the rate of the input "wide", a multiple of 20e6. It takes the band around the channel, from which frames of 40 and 80 MHz are read.
  Wide Offset: how far that band's centre lies above the channel's.

file_format: 1
