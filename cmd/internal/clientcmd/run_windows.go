package clientcmd

// become stays beside the command, because Windows cannot replace a process.
func (r *runner) become() error { return r.supervise(nil) }
