package native

import (
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/gin-gonic/gin"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/transport/internal/web"
)

// lineageHeaders are the values of the headers in which a reply names its cluster. Replies share them.
type lineageHeaders struct {
	id                                string
	cluster, predecessors, generation []string
}

// NameCluster returns the middleware that names this node's cluster in every reply under /v1.
// It refuses a request that is meant for another cluster, before any credential in it is looked at.
func NameCluster(site *web.Site) gin.HandlerFunc {
	var final atomic.Pointer[lineageHeaders]
	return func(c *gin.Context) {
		if !strings.HasPrefix(c.Request.URL.Path, "/v1/") {
			return
		}
		headers := final.Load()
		if headers == nil {
			healthy := site.Center.Health() == nil
			headers = newLineageHeaders(site)
			if healthy {
				final.Store(headers)
			}
		}
		headers.addTo(c.Writer.Header())
		if err := checkCluster(headers.id, c.Request.Header["Keelson-Cluster"]); err != nil {
			// A load balancer may give the next connection to a node of the right cluster.
			c.Header("Connection", "close")
			web.FailWithProblem(&web.Request{Context: c, Site: site}, err)
			c.Abort()
		}
	}
}

func newLineageHeaders(site *web.Site) *lineageHeaders {
	lineage := site.Center.Lineage()
	headers := &lineageHeaders{id: lineage.ID}
	if lineage.ID != "" {
		headers.cluster = []string{lineage.ID}
	}
	if len(lineage.Predecessors) > 0 {
		headers.predecessors = []string{strings.Join(lineage.Predecessors, ",")}
		headers.generation = []string{strconv.FormatUint(lineage.Generation, 10)}
	}
	return headers
}

func (h *lineageHeaders) addTo(header http.Header) {
	if h.cluster != nil {
		header["Keelson-Cluster"] = h.cluster
	}
	if h.predecessors != nil {
		header["Keelson-Predecessors"], header["Keelson-Generation"] = h.predecessors, h.generation
	}
}

// checkCluster takes the values of a header or parameter that says which cluster a request is for.
func checkCluster(own string, wanted []string) error {
	for _, id := range wanted {
		if own == "" {
			return core.Errorf(core.ErrUnavailable, "this node has not joined a cluster yet")
		}
		if id != own {
			return core.Errorf(core.ErrWrongCluster,
				"this request is for the cluster %.50q, which this node is not in; try another node", id)
		}
	}
	return nil
}
