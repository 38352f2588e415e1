id: rffi_frame_log
label: Frame Log
category: '[RFFI]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_save
  default: frames.csv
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

asserts:
- ${ input_rate_hz >= 20e6 }

templates:
  imports: from gnuradio import rffi
  make: rffi.frame_log(${path}, ${input_rate_hz})

documentation: |-
  Writes a CSV row for each MPDU, and for each burst that yields none: sample index, format, rate, length, FCS, transmitter, CFO, SNR, outcome, time, power and frequency. It holds no payloads.

  Input
  frames: the receiver's frames, whatever its address filter.

  Parameters
  File: a file or a named pipe. An earlier log is kept under a numbered name; any other file is refused.
  Input Rate: the sample rate ahead of any resampler, in which sample_index counts.

file_format: 1
