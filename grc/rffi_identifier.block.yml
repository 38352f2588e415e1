id: rffi_identifier
label: Identifier
category: '[RFFI]'
flags: [python]

parameters:
- id: model_path
  label: Model
  dtype: file_open
- id: frames_per_decision
  label: Frames per Decision
  dtype: int
  default: '1'
- id: verdicts_path
  label: Verdict File
  dtype: file_save
  default: ''
  hide: part
- id: alerts_path
  label: Alert File
  dtype: file_save
  default: ''
  hide: part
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
- id: verdicts
  domain: message
  optional: true
- id: alerts
  domain: message
  optional: true

asserts:
- ${ frames_per_decision >= 1 }

templates:
  imports: from gnuradio import rffi
  make: rffi.identifier(${model_path}, ${frames_per_decision}, ${verdicts_path}, ${alerts_path}, input_rate_hz=${input_rate_hz})

documentation: |-
  Says which enrolled radio sent each frame, and alerts when another radio uses an enrolled radio's address (spoofed_address) or announces its SSID (evil_twin). An alert prints a sentence on standard error and one line of JSON on standard output.

  Input
  frames: the receiver's frames. Those that it selected for a dataset get verdicts, and any can raise an alert.

  Outputs
  verdicts: a dictionary for each decision: mac_address (as claimed), best_match, score, verdict (match, mismatch, unknown or undecided), time_s, sample_index, label and claim_score. After 50,000 addresses, a new one that is not enrolled is sent as empty text.
  alerts: a dictionary for each alert, with the keys of its JSON line, and its sentence as text. A Verdict Board shows both outputs.

  Parameters
  Model: a file from "rffi_classify train".
  Frames per Decision: consecutive frames of one address that make one verdict. More are surer. Alerts do not depend on it.
  Verdict File: a CSV file for the verdicts, or empty. An earlier file is kept under a numbered name.
  Alert File: a file for the JSON lines, or empty; likewise.
  Input Rate: the sample rate ahead of any resampler, in which sample_index counts.

file_format: 1
