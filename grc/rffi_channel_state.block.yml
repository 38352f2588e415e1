id: rffi_channel_state
label: Channel State
category: '[RFFI]'
flags: [python]

parameters:
- id: input_rate_hz
  label: Input Rate (Hz)
  dtype: real
  default: 20e6
  hide: part

inputs:
- label: frames
  domain: stream
  dtype: byte
  vlen: 16384

outputs:
- id: csi
  domain: message
  optional: true

templates:
  imports: from gnuradio import rffi
  make: rffi.channel_state(${input_rate_hz})

documentation: |-
  Publishes the channel that each frame went through, with the CFO and the turn-on transient taken out.

  Input
  frames: the receiver's frames. The OFDM frames that it selected are used.

  Output
  csi: a PDU for each frame, with the complex gains of the 52 subcarriers, lowest first. Its dictionary holds transmitter_address, time_s, sample_index, frequency_hz, snr_db and flaws. A QT GUI Time Sink of type Complex Message draws them.

  Parameters
  Input Rate: the sample rate ahead of any resampler, in which sample_index counts.

file_format: 1
