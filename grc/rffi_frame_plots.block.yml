id: rffi_frame_plots
label: Frame Plots
category: '[RFFI]'
flags: [python]

parameters:
- id: device_count
  label: Devices
  dtype: int
  default: '16'

inputs:
- label: frames
  domain: stream
  dtype: byte
  vlen: 16384

outputs:
- label: preamble
  domain: stream
  dtype: float
  vlen: 288
- label: cfo_khz
  domain: stream
  dtype: float
  vlen: ${ device_count }
- label: channel_db
  domain: stream
  dtype: float
  vlen: 52
  optional: true

asserts:
- ${ device_count >= 1 }

templates:
  imports: from gnuradio import rffi
  make: rffi.frame_plots(${device_count})

documentation: |-
  Turns frames into vectors for QT GUI Vector Sinks.

  Input
  frames: the receiver's frames. Those that it selected are shown.

  Outputs, one vector for each frame
  preamble: the magnitude of the newest preamble's 288 samples.
  cfo_khz: each device's newest carrier frequency offset, in the order in which the devices were first heard. 0 where there is no device yet.
  channel_db: the newest frame's gain on each of the 52 subcarriers, lowest first, in dB about their mean power. It may stay unconnected.

  Parameters
  Devices: the length of cfo_khz. Further devices are not shown.

file_format: 1
