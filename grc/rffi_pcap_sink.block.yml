id: rffi_pcap_sink
label: Pcap Sink
category: '[RFFI]'
flags: [python]

parameters:
- id: path
  label: File
  dtype: file_save
  default: frames.pcap

inputs:
- label: rftap
  domain: stream
  dtype: byte
  vlen: 16384

templates:
  imports: from gnuradio import rffi
  make: rffi.pcap_sink(${path})

documentation: |-
  Writes whole frames, payloads included, as RFtap records that Wireshark dissects with its stock settings.

  Input
  rftap: the receiver's RFtap packets.

  Parameters
  File: a file or a named pipe. An earlier capture is kept under a numbered name; any other file is refused. With a pipe, the flowgraph waits for a reader, and goes on if the reader leaves.

file_format: 1
