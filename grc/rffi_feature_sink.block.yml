id: rffi_feature_sink
label: Feature Sink
category: '[RFFI]'
flags: [python]

parameters:
- id: directory
  label: Dataset Folder
  dtype: string
  default: dataset
- id: count
  label: Rows per Device
  dtype: int
  default: '0'
  hide: ${ 'none' if count else 'part' }
- id: roster
  label: Roster
  dtype: file_open
  default: ''
  hide: ${ 'none' if roster else 'part' }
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
- ${ count >= 0 }
- ${ input_rate_hz >= 20e6 }

templates:
  imports: from gnuradio import rffi
  make: rffi.feature_sink(${directory}, ${count}, ${roster}, ${input_rate_hz})

documentation: |-
  Appends each frame's preamble and features to a CSV file for its transmitter, as rffi_capture does.

  It locks the folder, mends what a crash left there, and leaves out frames that the folder holds already. It writes every row within a second, and keeps a JSON record of the capture. 802.11b frames have no preamble, and go in a file of their own. If it cannot write, the flowgraph ends and the program fails.

  Input
  frames: the receiver's frames. Those that it selected become rows.

  Parameters
  Dataset Folder: made if it is missing. Nothing in it is overwritten.
  Rows per Device: the most that a device gets, those on disk included. 0 means no limit.
  Roster: a CSV list of addresses, with optional names and device numbers, or empty. Only its devices are kept.
  Input Rate: the sample rate ahead of any resampler, in which sample_index counts.

file_format: 1
