package diskfault

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// withLegacyCalls adds the older calls that only amd64 has. Go does not use them, but C libraries do.
func withLegacyCalls(calls map[uint32]signature) map[uint32]signature {
	calls[unix.SYS_RENAME] = signature{op: Rename, naming: byPath}
	calls[unix.SYS_UNLINK] = signature{op: Remove, naming: byPath}
	calls[unix.SYS_RMDIR] = signature{op: Remove, naming: byPath}
	calls[unix.SYS_MKDIR] = signature{op: Mkdir, naming: byPath}
	calls[unix.SYS_CREAT] = signature{op: Create, naming: byPath}
	calls[unix.SYS_OPEN] = signature{op: Create, naming: byPath, flagsArg: 1}
	return calls
}
