module example.com/trips

go 1.26.0

require github.com/rangeio/rangeio/bindings/go v0.1.0

require github.com/twmb/avro v1.9.1 // indirect

replace github.com/rangeio/rangeio/bindings/go => ../../bindings/go
