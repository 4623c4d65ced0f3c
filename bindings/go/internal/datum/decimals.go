package datum

import (
	"math/big"
	"reflect"
	"unsafe"
)

var ratType = reflect.TypeFor[big.Rat]()

// shortDecimals stores decimals of up to 64 bits with no big arithmetic, which would cost more than the rest of a
// record. It leaves others to general.
func shortDecimals(scale int, general step) step {
	const mostScale = 18
	if scale > mostScale {
		return general
	}
	power := int64(1)
	for range scale {
		power *= 10
	}
	return func(c *cursor, target unsafe.Pointer) {
		start := c.at
		bytes := c.bytes()
		if len(bytes) == 0 || len(bytes) > 8 {
			c.at = start
			general(c, target)
			return
		}
		numerator, denominator := int64(int8(bytes[0])), power
		for _, next := range bytes[1:] {
			numerator = numerator<<8 | int64(next)
		}
		// A Rat must be in lowest terms, and a power of ten has only these factors.
		for (numerator|denominator)%2 == 0 {
			numerator, denominator = numerator/2, denominator/2
		}
		for numerator%5 == 0 && denominator%5 == 0 {
			numerator, denominator = numerator/5, denominator/5
		}
		(*big.Rat)(target).SetInt64(numerator).Denom().SetInt64(denominator)
	}
}
