package mongodb

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/keelson-config/keelson/engines/internal/remote"
)

type store struct {
	client *mongo.Client
	rows   *mongo.Collection
	node   string
	// session runs every transaction. Its id is stored with the fencing token, so that the next process can end it.
	session *mongo.Session
	// lastSession is the session that ReadToken found with the token, until Commit has ended it.
	lastSession bson.Raw
}

type rowDocument struct {
	ID    string `bson:"_id"`
	Bytes []byte `bson:"bytes"`
	// Of is the _id of the value's first part, in each later one.
	Of string `bson:"of,omitempty"`
}

type tokenDocument struct {
	ID      string   `bson:"_id"`
	Node    string   `bson:"node"`
	Token   string   `bson:"claim"`
	Session bson.Raw `bson:"session"`
}

// id returns a row's _id. Ids sort by path and then by part, because / comes before every digit.
func (s *store) id(path []byte, part int) string {
	return fmt.Sprintf("%s/%x/%02x", s.node, path, part)
}

func (s *store) ReadToken(ctx context.Context) (string, error) {
	var found tokenDocument
	err := s.rows.FindOne(ctx, bson.M{"_id": s.id(remote.TokenPath, 0)}).Decode(&found)
	if errors.Is(err, mongo.ErrNoDocuments) {
		return "", nil
	}
	s.lastSession = found.Session
	return found.Token, err
}

func (s *store) Commit(ctx context.Context, change remote.Change) error {
	// The transaction of a killed process outlives its connection, and would lock the token for a minute.
	if s.lastSession != nil {
		kill := bson.M{"killSessions": bson.A{s.lastSession}}
		if err := s.client.Database("admin").RunCommand(ctx, kill).Err(); err != nil {
			return err
		}
		s.lastSession = nil
	}
	// WithTransaction would commit and abort beyond the reach of ctx, and so wait for ever on a server that hangs.
	if err := s.session.StartTransaction(); err != nil {
		return err
	}
	if err := s.change(mongo.NewSessionContext(ctx, s.session), change); err != nil {
		_ = s.session.AbortTransaction(ctx) // Failing that, the next process ends the session.
		return err
	}
	return s.session.CommitTransaction(ctx)
}

// idsAtOnce keeps a filter of the longest paths within the 16 MB of a document.
const idsAtOnce = 2500

// change deletes and then inserts, because the server does those in bulk, but upserts one at a time.
func (s *store) change(ctx context.Context, change remote.Change) error {
	if err := s.replaceToken(ctx, change); err != nil {
		return err
	}
	for paths := range slices.Chunk(change.Remove, idsAtOnce) {
		ids := make([]string, len(paths))
		for i, path := range paths {
			ids[i] = s.id(path, 0)
		}
		among := bson.M{"$in": ids}
		_, err := s.rows.BulkWrite(ctx, []mongo.WriteModel{
			mongo.NewDeleteManyModel().SetFilter(bson.M{"_id": among}),
			mongo.NewDeleteManyModel().SetFilter(bson.M{"of": among}),
		})
		if err != nil {
			return err
		}
	}
	if len(change.Add) == 0 {
		return nil
	}
	documents := make([]rowDocument, len(change.Add))
	for i, row := range change.Add {
		documents[i] = rowDocument{ID: s.id(row.Path, row.Part), Bytes: row.Bytes}
		if row.Part > 0 {
			documents[i].Of = s.id(row.Path, 0)
		}
	}
	_, err := s.rows.InsertMany(ctx, documents)
	return err
}

func (s *store) replaceToken(ctx context.Context, change remote.Change) error {
	next := tokenDocument{ID: s.id(remote.TokenPath, 0), Node: s.node, Token: change.NewToken, Session: s.session.ID()}
	held := bson.M{"_id": next.ID, "claim": change.OldToken}
	var err error
	switch {
	case change.OldToken == "":
		_, err = s.rows.InsertOne(ctx, next)
	case change.NewToken == "":
		err = s.rows.FindOneAndDelete(ctx, held).Err()
	default:
		err = s.rows.FindOneAndReplace(ctx, held, next).Err()
	}
	if errors.Is(err, mongo.ErrNoDocuments) || mongo.IsDuplicateKeyError(err) {
		return remote.ErrTokenChanged
	}
	return err
}

func (s *store) find(
	ctx context.Context, start []byte, below string, query *options.FindOptionsBuilder,
) (*cursor, error) {
	filter := bson.M{"_id": bson.M{"$gte": s.id(start, 0), "$lt": below}}
	found, err := s.rows.Find(ctx, filter, query.SetSort(bson.M{"_id": 1}))
	return &cursor{ctx: ctx, found: found}, err
}

func (s *store) Rows(ctx context.Context, start, limit []byte) (remote.Cursor, error) {
	return s.find(ctx, start, s.id(limit, 0), options.Find())
}

func (s *store) Paths(ctx context.Context, start []byte, count int) (paths [][]byte, err error) {
	rows, err := s.find(ctx, start, s.node+"/g", options.Find().SetLimit(int64(count)).SetProjection(bson.M{"_id": 1}))
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for {
		row, err := rows.Next()
		if errors.Is(err, remote.ErrEnd) {
			return paths, nil
		}
		if err != nil {
			return nil, err
		}
		paths = append(paths, row.Path)
	}
}

type cursor struct {
	ctx   context.Context
	found *mongo.Cursor
}

func (c *cursor) Next() (remote.Row, error) {
	if !c.found.Next(c.ctx) {
		if err := c.found.Err(); err != nil {
			return remote.Row{}, err
		}
		return remote.Row{}, remote.ErrEnd
	}
	var document rowDocument
	if err := c.found.Decode(&document); err != nil {
		return remote.Row{}, err
	}
	_, rest, _ := strings.Cut(document.ID, "/")
	pathText, partText, _ := strings.Cut(rest, "/")
	path, pathErr := hex.DecodeString(pathText)
	part, partErr := strconv.ParseUint(partText, 16, 8)
	return remote.Row{Path: path, Part: int(part), Bytes: document.Bytes}, errors.Join(pathErr, partErr)
}

func (c *cursor) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	return c.found.Close(ctx)
}
