package mesh

import (
	"maps"
	"net"
	"sync"
)

// Contact is what is known of another node.
type Contact struct {
	// Address is where this node dials it.
	Address string `json:"address"`
	// Listens is the address that the node says it listens on. A proxy or a host name makes it differ from Address.
	Listens     string `json:"listens,omitempty"`
	HTTPAddress string `json:"httpAddress,omitempty"`
	Engine      string `json:"engine,omitempty"`
	// MaxVersion, Location and Joiner are copied from the node's NodeInfo.
	MaxVersion int    `json:"speaks,omitempty"`
	Location   string `json:"place,omitempty"`
	Joiner     bool   `json:"newcomer,omitempty"`
}

// AddressBook maps node ids to contacts. It is safe for concurrent use.
type AddressBook struct {
	mu       sync.Mutex
	contacts map[string]Contact
	save     func(map[string]Contact)
}

// NewAddressBook starts from saved contacts, and calls save after each change.
func NewAddressBook(saved map[string]Contact, save func(map[string]Contact)) *AddressBook {
	book := &AddressBook{contacts: map[string]Contact{}, save: save}
	maps.Copy(book.contacts, saved)
	return book
}

// Lookup returns the zero Contact for an unknown node.
func (b *AddressBook) Lookup(id string) Contact {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.contacts[id]
}

// Empty reports whether no other node has ever been heard of.
func (b *AddressBook) Empty() bool { return len(b.addresses()) == 0 }

func (b *AddressBook) addresses() map[string]string {
	b.mu.Lock()
	defer b.mu.Unlock()
	addresses := make(map[string]string, len(b.contacts))
	for id, contact := range b.contacts {
		addresses[id] = contact.Address
	}
	return addresses
}

// learn records what a node said of itself in a handshake. dialled is the address at which we called it, or empty if
// it called us. An address that has worked is replaced only by another that works, or when the node says that it has
// moved.
func (b *AddressBook) learn(info *NodeInfo, dialled string, remote net.Addr) {
	b.mu.Lock()
	defer b.mu.Unlock()
	before := b.contacts[info.ID]
	after := Contact{
		Address: before.Address, Listens: fillHost(info.Listens, remote), HTTPAddress: info.HTTPAddress,
		Engine: info.Engine, MaxVersion: info.MaxVersion, Location: info.Location, Joiner: info.Joiner,
	}
	if dialled != "" {
		after.Address = dialled
	} else if after.Listens != before.Listens {
		after.Address = after.Listens
	}
	b.contacts[info.ID] = after
	changed := after != before
	for id, address := range info.Addresses {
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
