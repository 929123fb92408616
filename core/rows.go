package core

import (
	"github.com/keelson-config/keelson/internal/storefmt"
)

// These functions convert between this package's types and their stored forms.

func headRow(head *storefmt.Head) Mutation {
	return Mutation{Bucket: storefmt.HeadBucket, Key: storefmt.HeadKey, Value: head.Encode()}
}

func metadataOf(doc *Document) storefmt.Metadata {
	return storefmt.Metadata{
		Version: doc.Version, UnixMilli: doc.UnixMilli, Format: doc.Format, Deleted: doc.Deleted,
		Author: doc.Author, Message: doc.Message, Created: doc.Created,
	}
}

func documentFrom(id DocID, meta *storefmt.Metadata, text string) *Document {
	return &Document{
		ID: id, Text: text, Format: meta.Format, Version: meta.Version, Created: meta.Created,
		Deleted: meta.Deleted, Author: meta.Author, Message: meta.Message, UnixMilli: meta.UnixMilli,
	}
}

// editOf returns the edit that makes doc out of the version before it.
func editOf(doc *Document, change storefmt.Splice) storefmt.Edit {
	return storefmt.Edit{
		Namespace: doc.ID.Namespace, DataID: doc.ID.DataID, Format: doc.Format, Deleted: doc.Deleted, Splice: change,
	}
}

func versionKey(id DocID) []byte { return storefmt.VersionKey(id.Namespace, id.DataID) }

func historyKey(id DocID, version uint64) []byte {
	return storefmt.HistoryKey(id.Namespace, id.DataID, version)
}

func recordKey(id RecordID) []byte { return storefmt.RecordKey(id.Kind, id.Name) }
