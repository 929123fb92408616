package transport

import "time"

const maxLoginSize = 4096

func (s *Server) login(r request) error {
	var credentials struct {
		Username string `json:"username"`
		Password string `json:"password"`
	}
	if err := r.decodeJSON(maxLoginSize, &credentials); err != nil {
		return err
	}
	token, expires, err := s.center.Login(r.ctx(), credentials.Username, credentials.Password)
	if err != nil {
		return err
	}
	r.Header("Cache-Control", "no-store")
	return r.replyJSON(struct {
		Token   string    `json:"token"`
		Expires time.Time `json:"expires"`
	}{token, expires})
}
