# This file has not been tested with a Docker engine. See docs/operations.md.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/sluice ./cmd/sluice && mkdir -m 700 /out/data

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/sluice /usr/local/bin/sluice
COPY --from=build --chown=65532:65532 --chmod=700 /out/data /data
# These addresses reach beyond loopback, so the server starts only with TLS and
# credentials, or with SLUICE_INSECURE=true.
ENV SLUICE_DATA=/data SLUICE_LISTEN=:7420 SLUICE_HTTP=:7421 SLUICE_LOG_FORMAT=json
VOLUME /data
EXPOSE 7420 7421
ENTRYPOINT ["sluice"]
CMD ["serve"]
