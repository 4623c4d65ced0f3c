//go:build !cgo

package rangeio

// Every other file needs cgo, so this name is the compiler's only message.
var _ = rangeio_needs_cgo__install_a_C_compiler_and_set_CGO_ENABLED_to_1
