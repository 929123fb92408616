package diskfault

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// withLegacyCalls adds nothing: arm64 has only the calls that take a folder's descriptor.
func withLegacyCalls(calls map[uint32]signature) map[uint32]signature { return calls }
