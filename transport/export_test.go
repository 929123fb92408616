package transport

import "github.com/gin-gonic/gin"

// Routes is the router's own list.
func (s *Server) Routes() gin.RoutesInfo { return s.http.Handler.(*gin.Engine).Routes() }
