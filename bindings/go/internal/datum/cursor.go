package datum

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"unsafe"
)

const (
	// Running out of stack or memory ends a Go process, so one record may ask for only so much of either.
	maxDepth = 100_000
	maxSpent = 4 << 30

	// Strings are cut from copies of the input of this size. It bounds what a kept string keeps alive.
	textWindow = 2048
)

// cursor is a position in a block.
type cursor struct {
	data []byte
	at   int

	text   string // A copy of the data from textAt on.
	textAt int

	depth int
	spent uint64
}

func (c *cursor) take(size int) []byte {
	if uint(size) > uint(len(c.data)-c.at) {
		panic(failure{ErrLength})
	}
	c.at += size
	return c.data[c.at-size : c.at]
}

// shortTag reads a number from 0 to 63 that takes one byte, and is small enough to be inlined.
func (c *cursor) shortTag() (int64, bool) {
	if at := c.at; uint(at) < uint(len(c.data)) && c.data[at]&0x81 == 0 {
		c.at++
		return int64(c.data[at] >> 1), true
	}
	return 0, false
}

func (c *cursor) long() int64 {
	rest := c.data[c.at:]
	if len(rest) >= 8 {
		// Up to eight bytes are decoded with no branch on their number, which would be hard to predict.
		word := binary.LittleEndian.Uint64(rest)
		if ends := ^word & 0x8080808080808080; ends != 0 {
			c.at += bits.TrailingZeros64(ends)>>3 + 1
			word &= ends ^ (ends - 1)
			word = word&0x007f007f007f007f | word&0x7f007f007f007f00>>1
			word = word&0x00003fff00003fff | word&0x3fff00003fff0000>>2
			word = word&0x000000000fffffff | word&0x0fffffff00000000>>4
			return int64(word>>1) ^ -int64(word&1)
		}
	}
	number, size := binary.Varint(rest)
	if size <= 0 {
		panic(failure{ErrLength})
	}
	c.at += size
	return number
}

func (c *cursor) bytes() []byte { return c.take(int(c.long())) }

// string copies the input a window at a time, which costs less than an allocation and a copy for each string.
func (c *cursor) string() string {
	bytes := c.bytes()
	start := c.at - len(bytes)
	if len(bytes) == 0 {
		return ""
	}
	if c.at > c.textAt+len(c.text) {
		if len(bytes) > textWindow/8 {
			return string(bytes)
		}
		c.text, c.textAt = string(c.data[start:min(start+textWindow, len(c.data))]), start
	}
	return c.text[start-c.textAt:][:len(bytes)]
}

// itemCount starts a run of an array's or a map's items. 0 ends them.
func (c *cursor) itemCount() int {
	count := c.long()
	if count < 0 {
		count = -count
		c.long()
	}
	return int(count)
}

// enter goes one level deeper. The caller decrements depth afterwards.
func (c *cursor) enter() {
	if c.depth++; c.depth > maxDepth {
		exceed("it is nested deeper than %d levels", maxDepth)
	}
}

// spend accounts for count Go values of size bytes each.
func (c *cursor) spend(count int, size uintptr) {
	high, bytes := bits.Mul64(uint64(count), uint64(size))
	if high != 0 || bytes > maxSpent-c.spent {
		exceed("it needs more than %d GiB", maxSpent>>30)
	}
	c.spent += bytes
}

func exceed(format string, limit int) {
	panic(failure{fmt.Errorf("%w: "+format, ErrLimit, limit)})
}

// choose reads the index of a union's branch or an enum's symbol.
func choose[T any](c *cursor, choices []T) T {
	index, ok := c.shortTag()
	if !ok {
		index = c.long()
	}
	if uint64(index) >= uint64(len(choices)) {
		panic(failure{ErrLength})
	}
	return choices[index]
}

// skip passes over a value that no Go field takes.
func (c *cursor) skip(n *node) {
	c.enter()
	switch n.kind {
	case "boolean", "float", "double", "fixed":
		c.take(n.size)
	case "int", "long", "enum":
		c.long()
	case "bytes", "string":
		c.bytes()
	case "union":
		c.skip(choose(c, n.children))
	case "record":
		for _, field := range n.children {
			c.skip(field)
		}
	case "array", "map":
		for count := c.itemCount(); count != 0; count = c.itemCount() {
			for range count {
				if n.kind == "map" {
					c.bytes()
				}
				c.skip(n.children[0])
			}
		}
	}
	c.depth--
}

func store[T any](target unsafe.Pointer, value T) { *(*T)(target) = value }
