# Usage, USB included: docs/install.md
FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends uhd-host
COPY . /opt/gr-rffi
RUN /opt/gr-rffi/run rffi_capture --help
WORKDIR /data
ENTRYPOINT ["/opt/gr-rffi/run"]
CMD ["demo"]
