// Package conformance holds the one suite that every Sluice client passes against the real server.
// Its tests run suite.json with the Go client, or with the driver that SLUICE_DRIVER names.
package conformance
