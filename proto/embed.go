// Package proto embeds the parts of the contract that the server reads or serves.
package proto

import _ "embed" // for go:embed

// HTTPRules holds the route of each unary call: a google.api.Service, in YAML.
//
//go:embed http.yaml
var HTTPRules []byte

// OpenAPI describes those routes. It is generated from them and the protos.
//
//go:embed openapi/sluice.swagger.json
var OpenAPI []byte
