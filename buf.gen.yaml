version: v2
clean: true
plugins:
  - local: [scripts/tool, protoc-gen-go]
    out: gen
    opt: paths=source_relative
  - local: [scripts/tool, protoc-gen-go-grpc]
    out: gen
    opt: paths=source_relative
  - local: [scripts/tool, protoc-gen-go-vtproto]
    out: gen
    opt:
      - paths=source_relative
      - features=marshal+unmarshal+unmarshal_unsafe+size
