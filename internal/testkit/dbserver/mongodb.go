package dbserver

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"syscall"
	"time"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
)

// MongoDB is a replica set of one.
var MongoDB = mongoKind(awaitPrimary, "--replSet", "rs0", "--keyFile", "key")

// StandaloneMongoDB has no transactions.
var StandaloneMongoDB = mongoKind(func(ctx context.Context, client *mongo.Client, _ *Server) error {
	return client.Ping(ctx, nil)
}, "--auth")

func mongoKind(ready func(context.Context, *mongo.Client, *Server) error, arguments ...string) Kind {
	return Kind{
		Name: "mongodb", Engine: "mongodb", program: "mongod",
		install: "put conda-forge's mongodb in PATH", stop: syscall.SIGKILL,
		create: func(s *Server) error {
			return errors.Join(os.Mkdir(s.path("data"), 0o700), os.WriteFile(s.path("key"), []byte(rand.Text()), 0o600))
		},
		arguments: func(s *Server) []string {
			return append([]string{
				"--dbpath", "data", "--bind_ip", "127.0.0.1", "--port", s.port, "--nounixsocket", "--quiet",
			}, arguments...)
		},
		ready: func(ctx context.Context, s *Server) error {
			return s.administerMongoDB(nil, func(client *mongo.Client) error { return ready(ctx, client, s) })
		},
		admit: admitToMongoDB,
		tlsArguments: func(files Certificates) []string {
			return []string{
				"--tlsMode", "allowTLS", "--tlsCertificateKeyFile", files.Server,
				"--tlsCAFile", files.Authority, "--tlsAllowConnectionsWithoutCertificates",
			}
		},
	}
}

func awaitPrimary(ctx context.Context, client *mongo.Client, s *Server) error {
	var hello struct {
		Primary bool   `bson:"isWritablePrimary"`
		SetName string `bson:"setName"`
	}
	admin := client.Database("admin")
	err := admin.RunCommand(ctx, bson.M{"hello": 1}).Decode(&hello)
	if err != nil || hello.Primary {
		return err
	}
	if hello.SetName == "" {
		err = admin.RunCommand(ctx, bson.M{"replSetInitiate": bson.M{
			"_id": "rs0", "members": bson.A{bson.M{"_id": 0, "host": s.Address}},
		}}).Err()
	}
	return errors.Join(errors.New("it is not the primary"), err)
}

// admitToMongoDB makes the first user, which needs no login, and as that user the second.
func admitToMongoDB(ctx context.Context, s *Server) error {
	create := func(name, database, role string) func(*mongo.Client) error {
		return func(client *mongo.Client) error {
			command := bson.D{
				{Key: "createUser", Value: name}, {Key: "pwd", Value: Password}, {Key: "roles", Value: bson.A{role}},
			}
			return client.Database(database).RunCommand(ctx, command).Err()
		}
	}
	first := s.administerMongoDB(nil, create("root", "admin", "root"))
	if err := s.administerMongoDB(&options.Credential{Username: "root", Password: Password},
		create("keelson", "shop", "readWrite")); err != nil {
		return errors.Join(first, err)
	}
	return nil
}

func (s *Server) administerMongoDB(login *options.Credential, use func(*mongo.Client) error) error {
	settings := options.Client().SetHosts([]string{s.Address}).SetDirect(true).SetServerSelectionTimeout(time.Second)
	settings.Auth = login
	client, err := mongo.Connect(settings)
	if err != nil {
		return err
	}
	return errors.Join(use(client), client.Disconnect(context.Background()))
}
