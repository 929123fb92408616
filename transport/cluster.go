package transport

func (s *Server) health(r request) error {
	if err := s.center.Health(); err != nil {
		return err
	}
	return r.replyJSON(map[string]string{"status": "ok"})
}

func (s *Server) cluster(r request) error { return r.replyJSON(s.center.Status(r.ctx())) }
