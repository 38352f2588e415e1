id: rffi_tuner
label: Tuner
category: '[RFFI]'
flags: [python]

parameters:
- id: input_rate_hz
  label: Input Rate (Hz)
  dtype: real
  default: samp_rate
- id: center_frequency_hz
  label: Center Frequency (Hz)
  dtype: real
  default: '0'
- id: frequency_hz
  label: Channel Frequency (Hz)
  dtype: real
  default: '0'
- id: bandwidth_hz
  label: Bandwidth
  dtype: real
  default: 20e6
  options: [20e6, 10e6, 5e6]
  option_labels: [20 MHz, 10 MHz, 5 MHz]
- id: swap_iq
  label: Swap I and Q
  dtype: bool
  default: 'False'
  hide: part

inputs:
- domain: stream
  dtype: complex

outputs:
- label: channel
  domain: stream
  dtype: complex

templates:
  imports: from gnuradio import rffi
  make: rffi.tuner(${input_rate_hz}, ${center_frequency_hz}, ${frequency_hz}, ${bandwidth_hz}, ${swap_iq})

documentation: |-
  Cuts one Wi-Fi channel out of a wider stream, for the Receiver. The shift is exact, the pass band is flat, and there is no delay. Use one Tuner and one Receiver for each channel.

  Input
  Complex samples at the input rate.

  Output
  The channel, centred, at a rate equal to its bandwidth.

  Parameters
  Input Rate: from the bandwidth up to 250e6.
  Center Frequency: what the input is tuned to, until an rx_freq tag says otherwise; 0 takes it to be the channel. While the channel lies outside the input, the output is 0.
  Channel Frequency: the centre of the wanted channel; 0 takes the input's centre, and follows it.
  Bandwidth: the channel's width, which is also the output's rate. Give the Receiver the same.
  Swap I and Q: for an input with Q before I, or a mirrored spectrum.

file_format: 1
