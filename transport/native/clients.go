package native

import (
	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/core/center/clients"
	"github.com/keelson-config/keelson/core/center/view"
	"github.com/keelson-config/keelson/transport/internal/web"
)

const (
	protocol      = "native"
	maxReportSize = 2 << 20
)

// identified treats the caller as a client, unless it sends ?stable. A tool does so to be neither listed nor a canary.
func identified(handle web.Handler) web.Handler {
	return func(r *web.Request) error {
		stable, err := r.Flag("stable")
		if err == nil && !stable {
			err = r.Identify(protocol)
		}
		if err != nil {
			return err
		}
		return handle(r)
	}
}

func listClients(r *web.Request) error {
	list, err := r.Center.Clients().OfDocument(r.Ctx(), r.Caller, docID(r))
	if err != nil {
		return err
	}
	return r.ReplyJSON(list)
}

func listViewClients(r *web.Request) error {
	spec, err := viewSpec(r)
	if err != nil {
		return err
	}
	list, err := r.Center.Clients().OfView(r.Ctx(), r.Caller, spec)
	if err != nil {
		return err
	}
	return r.ReplyJSON(list)
}

type report struct {
	Doc        string   `json:"doc"`
	View       string   `json:"view"`
	Version    uint64   `json:"version"`
	Candidates []uint64 `json:"candidates"`
	Status     string   `json:"status"`
	Reason     string   `json:"reason"`
}

func (given report) parsed() (parsed clients.Report, err error) {
	parsed = clients.Report{
		Version: given.Version, Candidates: given.Candidates,
		Rejected: given.Status == clients.Rejected, Reason: given.Reason,
	}
	switch {
	case given.Status != clients.Applied && !parsed.Rejected:
		err = core.Errorf(core.ErrInvalid,
			"a report's status is %s or %s, not %.50q", clients.Applied, clients.Rejected, given.Status)
	case (given.Doc == "") == (given.View == ""):
		err = core.Errorf(core.ErrInvalid, `a report names a "doc" or else a "view"`)
	case given.Doc != "":
		parsed.Doc, err = core.ParseDocID(given.Doc)
	default:
		parsed.View = new(view.Spec)
		*parsed.View, err = view.Parse(given.View)
	}
	return parsed, err
}

func takeReports(r *web.Request) error {
	if r.Client.Name == "" {
		return core.Errorf(core.ErrInvalid, "a client that reports must name itself, in the header Keelson-Client")
	}
	var body struct {
		Reports []report `json:"reports"`
	}
	if err := r.DecodeJSON(maxReportSize, &body); err != nil {
		return err
	}
	reports, err := parseEach(body.Reports, report.parsed)
	if err != nil {
		return err
	}
	return okUnless(r, r.Center.Clients().Report(r.Ctx(), r.Caller, r.Client, reports))
}
