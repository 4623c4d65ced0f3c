package rangeio

// #include <rangeio.h>
import "C"

import "github.com/rangeio/rangeio/bindings/go/internal/bridge"

func init() { bridge.LeavesOut = leavesOut }

func leavesOut(location, path string) (bool, error) {
	var isLeftOut C.bool
	err := callWithTexts(func(texts *cStrings) func(errorOut) status {
		location, path := texts.add("the location", location), texts.add("the path", path)
		return func(e errorOut) status { return C.rangeio_location_leaves_out(location, path, &isLeftOut, e) }
	})
	return bool(isLeftOut), err
}
