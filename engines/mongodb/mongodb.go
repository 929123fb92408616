// Package mongodb is the engine on a replica set of MongoDB 5.0 or later.
// It ships as the plugin keelson-engine-mongodb.
//
// Each row is a document of the collection keelson_rows. Its _id is NODE/PATH/PART with the last
// two in hexadecimal, because MongoDB orders binary data by its length first.
package mongodb

import (
	"context"
	"errors"
	"net"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/readconcern"
	"go.mongodb.org/mongo-driver/v2/mongo/readpref"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/connstring"

	"github.com/keelson-config/keelson/core"
	"github.com/keelson-config/keelson/engines/internal/remote"
)

// Provider opens engines on MongoDB.
var Provider = remote.Provider(remote.Database{
	Name: "mongodb", Schemes: []string{"mongodb", "mongodb+srv"}, PartSize: 1 << 20, Connect: connect, Refusal: refusal,
	Authority: "tlsCAFile=FILE",
})

const collection = "keelson_rows"

// closeTimeout is how long to wait for a server when closing a cursor or a client. If it does not
// answer, it later drops them by itself.
const closeTimeout = time.Second

func connect(ctx context.Context, target remote.Target) (remote.Store, error) {
	address, err := connstring.ParseAndValidate(target.URL)
	if err != nil {
		return nil, badURL(err)
	}
	// A snapshot shows only what a majority has, so a commit must wait for that.
	client, err := mongo.Connect(options.Client().ApplyURI(target.URL).SetReadPreference(readpref.Primary()).
		SetWriteConcern(writeconcern.Majority()).SetReadConcern(readconcern.Snapshot()))
	if err != nil {
		return nil, badURL(err)
	}
	s := &store{client: client, rows: client.Database(address.Database).Collection(collection), node: target.Copy}
	if err = s.prepare(ctx); err == nil {
		s.session, err = client.StartSession()
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// badURL does not blame the URL for a failed DNS lookup of a mongodb+srv address, which may be temporary.
func badURL(err error) error {
	if _, lookup := errors.AsType[*net.DNSError](err); lookup {
		return err
	}
	return remote.BadURL(err)
}

func (s *store) prepare(ctx context.Context) error {
	var hello struct {
		SetName string `bson:"setName"`
		Msg     string `bson:"msg"`
	}
	if err := s.rows.Database().RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello); err != nil {
		return err
	}
	if hello.SetName == "" && hello.Msg != "isdbgrid" {
		return core.Errorf(core.ErrInvalid, "this MongoDB server is standalone, and so has no transactions; "+
			"start it with --replSet rs0 and run rs.initiate() once: a replica set of one will do")
	}
	// This creates the collection too.
	index := mongo.IndexModel{Keys: bson.M{"of": 1}, Options: options.Index().SetSparse(true)}
	_, err := s.rows.Indexes().CreateOne(ctx, index)
	return err
}

func (s *store) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	if s.session != nil {
		s.session.EndSession(ctx)
	}
	return s.client.Disconnect(ctx)
}

const unauthorized, badPassword = 13, 18

var refusals = map[int32]remote.Refusal{unauthorized: remote.NoRight, badPassword: remote.BadLogin}

func refusal(err error) (remote.Refusal, error) {
	// A failure to log in comes from the handshake, in a type of its own.
	if answer, ok := errors.AsType[driver.Error](err); ok {
		return refusals[answer.Code], answer
	}
	if answer, ok := errors.AsType[mongo.ServerError](err); ok && answer.HasErrorCode(unauthorized) {
		return remote.NoRight, answer
	}
	return "", nil
}
