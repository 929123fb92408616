package mesh

import (
	"maps"
	"net"
	"sync"
)

// Contact is what is known of another node.
type Contact struct {
	// Address is where it is dialled.
	Address string `json:"address"`
	// Listens is where it says that it listens, which a proxy or a host name makes different.
	Listens     string `json:"listens,omitempty"`
	HTTPAddress string `json:"httpAddress,omitempty"`
	Engine      string `json:"engine,omitempty"`
	// Speaks, Place and Newcomer are from its card.
	Speaks   int    `json:"speaks,omitempty"`
	Place    string `json:"place,omitempty"`
	Newcomer bool   `json:"newcomer,omitempty"`
}

// Book maps node ids to contacts.
type Book struct {
	mu       sync.Mutex
	contacts map[string]Contact
	save     func(map[string]Contact)
}

// NewBook starts from saved contacts, and calls save after each change.
func NewBook(saved map[string]Contact, save func(map[string]Contact)) *Book {
	book := &Book{contacts: map[string]Contact{}, save: save}
	maps.Copy(book.contacts, saved)
	return book
}

// Lookup returns the zero Contact for an unknown node.
func (b *Book) Lookup(id string) Contact {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.contacts[id]
}

// Empty reports whether no other node has ever been heard of.
func (b *Book) Empty() bool { return len(b.addresses()) == 0 }

func (b *Book) addresses() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	addresses := make(map[string]string, len(b.contacts))
	for id, contact := range b.contacts {
		addresses[id] = contact.Address
	}
	return addresses
}

// learn records a card. dialled is the address that it came from, or empty if that node called us.
// An address that has worked is given up only for another that works, or when the node says that it has moved.
func (b *Book) learn(card *Card, dialled string, remote net.Addr) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.contacts[card.ID]
	after := Contact{
		Address: before.Address, Listens: fillHost(card.Listens, remote), HTTPAddress: card.HTTPAddress,
		Engine: card.Engine, Speaks: card.Speaks, Place: card.Place, Newcomer: card.Newcomer,
	}
	if dialled != "" {
		after.Address = dialled
	} else if after.Listens != before.Listens {
		after.Address = after.Listens
	}
	b.contacts[card.ID] = after
	changed := after != before
	for id, address := range card.Knows {
		if _, known := b.contacts[id]; !known {
			b.contacts[id], changed = Contact{Address: address}, true
		}
	}
	if changed {
		b.save(b.contacts)
	}
}

// fillHost replaces a wildcard host with the one that the connection came from.
func fillHost(address string, remote net.Addr) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !net.ParseIP(host).IsUnspecified() {
		return address
	}
	host, _, _ = net.SplitHostPort(remote.String())
	return net.JoinHostPort(host, port)
}
