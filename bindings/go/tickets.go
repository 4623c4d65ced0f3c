package rangeio

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
)

// A storage's error crosses the native library as text. A ticket in that text leads back to the Go value, however
// many reads fail at once and on whichever threads.

// Errors of reading ahead may never be redeemed, so a storage keeps only its latest.
const ticketsKept = 4096

var (
	ticketed      sync.Map // From a ticket to its error.
	ticketsIssued atomic.Uint64
	ticketPattern = regexp.MustCompile(`<go error \d+>`)
)

// ticketBook holds the tickets of one storage, oldest first.
type ticketBook struct {
	mutex   sync.Mutex
	tickets []string
}

func (b *ticketBook) issue(err error) string {
	ticket := fmt.Sprintf("<go error %d>", ticketsIssued.Add(1))
	ticketed.Store(ticket, err)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.tickets = append(b.tickets, ticket); len(b.tickets) > ticketsKept {
		ticketed.Delete(b.tickets[0])
		b.tickets = b.tickets[1:]
	}
	return ticket
}

func (b *ticketBook) release() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, ticket := range b.tickets {
		ticketed.Delete(ticket)
	}
}

// redeemTicket gives the message without its ticket, and the error that the ticket stands for, if any.
func redeemTicket(message string) (string, error) {
	ticket := ticketPattern.FindString(message)
	value, _ := ticketed.Load(ticket)
	cause, _ := value.(error)
	return strings.Replace(message, ticket, "", 1), cause
}
