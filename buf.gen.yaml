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
  - local: [scripts/tool, protoc-gen-openapiv2]
    out: proto/openapi
    strategy: all
    opt:
      - grpc_api_configuration=proto/http.yaml
      - openapi_configuration=proto/openapi.yaml
      - allow_merge=true
      - merge_file_name=sluice
      - json_names_for_fields=false
      - simple_operation_ids=true
      - openapi_naming_strategy=simple
