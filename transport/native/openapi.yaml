openapi: 3.0.3
info:
  title: Keelson
  version: "1"
  description: >-
    The native API. Any node answers any call. Success is 200, and an error is a problem object with a stable `code`.
    After 503 a write was not applied; after 504 its outcome is unknown, and it can be repeated safely under its `Idempotency-Key`.
    Every reply under /v1 names its cluster in `Keelson-Cluster`. A cluster that was recovered or restored also sends `Keelson-Predecessors`
    and `Keelson-Generation`. Any request may name the cluster that it is for in `Keelson-Cluster`, and a write also in `?cluster=`;
    a node of another cluster then answers 503 `wrong_cluster`. A parameter that a route does not list is refused with 400.
    Wherever JSON holds the `content` of a document whose format is `binary`, that is base64.
  license: {name: Apache-2.0}
security:
  - bearer: []
  - basic: []
  - tokens: []
paths:
  /v1/login:
    post:
      operationId: login
      summary: Exchange a password for a token that every node accepts
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [username, password]
              properties: {username: {type: string}, password: {type: string}}
      responses:
        "200":
          description: A login
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        default: &problem {$ref: "#/components/responses/Problem"}
  /v1/health:
    get:
      operationId: health
      summary: Whether this node is caught up and in touch with a leader; if not, 503 with the reason
      security: []
      responses:
        "200":
          description: It is, in the cluster with this id
          content:
            application/json:
              schema: {type: object, additionalProperties: false, required: [status, cluster], properties: {status: {type: string, enum: [ok]}, cluster: {type: string}}}
        default: *problem
  /v1/health/live:
    get:
      operationId: live
      summary: Whether the process answers at all
      security: []
      responses: &ok
        "200": {$ref: "#/components/responses/OK"}
        default: *problem
  /v1/cluster/nodes/{id}:
    parameters: &node [{name: id, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: removeNode
      summary: Take a member out for good; 409 if the rest would lack a quorum
      responses: *ok
  /v1/cluster/nodes/{id}/promote:
    parameters: *node
    post:
      operationId: promoteNode
      summary: Give a non-voter a vote
      responses: *ok
  /v1/cluster/transfer:
    post:
      operationId: transferLeadership
      summary: Make another voter the leader
      parameters: [{name: to, in: query, schema: {type: string}, description: A node's id; by default any healthy voter}]
      responses: *ok
  /v1/cluster/verify:
    post:
      operationId: verify
      summary: Have every member check its engine, log and snapshot, and compare their states at one revision
      responses:
        "200":
          description: What was found
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Verification"}
        default: *problem
  /v1/backup:
    get:
      operationId: backup
      summary: The whole state at one revision, for `keelson restore`
      description: A node sends two at a time, and answers a third with 429. One that cannot be finished ends in a broken connection.
      parameters: [{$ref: "#/components/parameters/consistency"}]
      responses:
        "200": {description: A checksummed backup, content: {application/octet-stream: {}}}
        default: *problem
  /v1/openapi.yaml:
    get:
      operationId: describe
      summary: This description
      responses:
        "200": {description: OpenAPI 3, content: {application/yaml: {}}}
        default: *problem
  /v1/cluster:
    get:
      operationId: cluster
      summary: Every member's role, addresses and state
      responses:
        "200":
          description: This node's view
          content: {application/json: {schema: {$ref: "#/components/schemas/Cluster"}}}
        default: *problem
  /v1/config/{ns}/{profiles}:
    get:
      operationId: getConfig
      summary: A merged view, from this node's memory
      security: &open [{bearer: []}, {basic: []}, {tokens: []}, {}]
      parameters:
        - &ns {$ref: "#/components/parameters/ns"}
        - &profiles {name: profiles, in: path, required: true, schema: {type: string}, description: "With commas between; the later wins. `other~base` is from the namespace `other`"}
        - {name: format, in: query, schema: {type: string, enum: [json, yaml, properties, env, dotenv, docker], default: json}}
        - {name: names, in: query, schema: {type: string, enum: [upper, dotnet], default: upper}, description: "How keys name variables: DB_HOST or Db__Host"}
        - {name: key, in: query, schema: {type: string}, description: Only the value or subtree at this flat key}
        - {name: explain, in: query, schema: {type: boolean}, description: "Answer with an Explanation: where each key came from"}
        - &consistency {$ref: "#/components/parameters/consistency"}
        - &ifNoneMatch {$ref: "#/components/parameters/ifNoneMatch"}
        - &client {$ref: "#/components/parameters/client"}
        - &labels {$ref: "#/components/parameters/labels"}
        - &stable {$ref: "#/components/parameters/stable"}
        - {name: preview, in: query, schema: {type: boolean}, description: "Show what this client would get, without listing it as one"}
      responses:
        "200":
          description: The view
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Keelson-Stale: {$ref: "#/components/headers/Stale"}
            Keelson-Candidates: {schema: {type: string}, description: "Once for each rollout whose candidate is in the view, with its id"}
          content:
            application/json: {schema: {anyOf: [{$ref: "#/components/schemas/Explanation"}, {description: Any JSON value, nullable: true}], nullable: true}}
            application/yaml: {}
            text/plain: {}
        "304": &unchanged {description: The version is the one in If-None-Match}
        default: *problem
  /v1/watch:
    get:
      operationId: watch
      summary: Wait for changes, as a long poll or, with Accept text/event-stream, as a stream
      security: *open
      parameters:
        - {name: doc, in: query, schema: {type: array, items: {type: string}}, description: NAMESPACE/DATAID or NAMESPACE/*}
        - {name: view, in: query, schema: {type: array, items: {type: string}}, description: "NAMESPACE/PROFILE,PROFILE"}
        - {name: after, in: query, schema: {$ref: "#/components/schemas/Revision"}, description: "Without it the answer is the full state. One that the cluster has not reached gets 503 wrong_cluster"}
        - {name: wait, in: query, schema: {type: string, default: 30s}, description: How long a long poll waits; at most 5m}
        - {name: Last-Event-ID, in: header, schema: {$ref: "#/components/schemas/Revision"}, description: Replaces after}
        - *consistency
        - *client
        - *labels
        - *stable
      responses:
        "200":
          description: What changed; nothing, if the wait ran out
          content:
            application/json: {schema: {$ref: "#/components/schemas/Update"}}
            text/event-stream: {}
        default: *problem
  /v1/docs:
    get:
      operationId: listNamespaces
      summary: The namespaces in which the caller may read a document
      parameters:
        - {name: deleted, in: query, schema: {type: boolean}, description: "Instead, those with a deleted document whose history the caller may read"}
        - &after {$ref: "#/components/parameters/after"}
        - &limit {$ref: "#/components/parameters/limit"}
        - *consistency
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [namespaces]
                properties: {namespaces: {type: array, items: {type: string}}, next: &next {$ref: "#/components/schemas/Next"}}
        default: *problem
  /v1/docs/{ns}:
    get:
      operationId: listDocuments
      summary: The documents of a namespace that the caller may read
      parameters:
        - *ns
        - {name: deleted, in: query, schema: {type: boolean}, description: "Instead, the deleted ones whose history the caller may read, each described by its deletion"}
        - *after
        - *limit
        - *consistency
      responses:
        "200":
          description: One page
          headers: {Keelson-Revision: {required: true, schema: {type: integer, format: int64}, description: A watch after this revision misses no later change}}
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [documents]
                properties:
                  documents:
                    type: array
                    items: {$ref: "#/components/schemas/ListedDocument"}
                  next: *next
        default: *problem
  /v1/docs/{ns}/{id}:
    parameters: &document [*ns, &id {$ref: "#/components/parameters/id"}]
    get:
      operationId: getDocument
      summary: The text
      security: *open
      parameters: [&atVersion {$ref: "#/components/parameters/version"}, *consistency, *ifNoneMatch]
      responses:
        "200":
          description: "The text in UTF-8, or a binary document's bytes"
          headers: {ETag: {$ref: "#/components/headers/ETag"}, Keelson-Format: {required: true, schema: {$ref: "#/components/schemas/Format"}}}
          content: {"*/*": {}}
        "304": *unchanged
        default: *problem
    put:
      operationId: putDocument
      summary: Publish the text, whatever its content type
      parameters:
        - &format {name: format, in: query, schema: {$ref: "#/components/schemas/Format"}, description: "By default a document keeps its format, and a new one takes it from its name"}
        - &charset {name: charset, in: query, schema: {type: string}, description: "If the body is not UTF-8, has no byte-order mark, and its content type does not say"}
        - &message {$ref: "#/components/parameters/message"}
        - &ifMatch {$ref: "#/components/parameters/ifMatch"}
        - *ifNoneMatch
        - &once {$ref: "#/components/parameters/idempotencyKey"}
        - &dryRun {$ref: "#/components/parameters/dryRun"}
        - &propose {$ref: "#/components/parameters/propose"}
      requestBody: &text {content: {"*/*": {schema: {type: string}}}}
      responses: &published
        "200": {$ref: "#/components/responses/Published"}
        default: *problem
    delete:
      operationId: deleteDocument
      summary: Delete the document; its history stays
      parameters: &writing [*message, *ifMatch, *once, *dryRun, *propose]
      responses: *published
  /v1/docs/{ns}/{id}/keys:
    parameters: *document
    get:
      operationId: getKeys
      summary: Every flat key with its value
      security: *open
      parameters:
        - {name: parts, in: query, schema: {type: boolean}, description: "List the keys of every part, instead of merging the parts that have no condition"}
        - *atVersion
        - *consistency
        - *ifNoneMatch
      responses:
        "200":
          description: In the document's order
          headers: &versioned {ETag: {$ref: "#/components/headers/ETag"}, Keelson-Stale: {$ref: "#/components/headers/Stale"}}
          content:
            application/json:
              schema:
                oneOf:
                  - {type: object, additionalProperties: {type: string}}
                  - {type: object, additionalProperties: false, required: [keys], properties: {keys: {$ref: "#/components/schemas/PartKeys"}}}
        "304": *unchanged
        default: *problem
  /v1/docs/{ns}/{id}/keys/{key}:
    parameters: [*ns, *id, {name: key, in: path, required: true, schema: {type: string}, description: "A flat key, such as db.hosts[0]"}]
    get:
      operationId: getKey
      summary: One value
      security: *open
      parameters:
        - &inPart {name: part, in: query, schema: {type: integer, minimum: 1}, description: "The number of the part that has the key; by default, those without a condition"}
        - *atVersion
        - *consistency
        - *ifNoneMatch
      responses:
        "200": {description: The value, headers: *versioned, content: {text/plain: {}}}
        "304": *unchanged
        default: *problem
    put:
      operationId: putKey
      summary: Set one value and leave the rest of the text alone; creates the document if need be
      parameters:
        - {name: string, in: query, schema: {type: boolean}, description: "Store a string, even if the value looks like a number or a boolean"}
        - *inPart
        - *format
        - *charset
        - *message
        - *ifMatch
        - *ifNoneMatch
        - *once
        - *dryRun
        - *propose
      requestBody: *text
      responses: *published
    delete:
      operationId: deleteKey
      summary: Remove one key
      parameters: [*inPart, *message, *ifMatch, *once, *dryRun, *propose]
      responses: *published
  /v1/docs/{ns}/{id}/history:
    parameters: *document
    get:
      operationId: history
      summary: The kept versions, also of a deleted document, newest first
      responses:
        "200":
          description: The versions
          content:
            application/json:
              schema: {type: object, additionalProperties: false, required: [versions], properties: {versions: {type: array, items: &version {$ref: "#/components/schemas/Version"}}}}
        default: *problem
  /v1/docs/{ns}/{id}/diff:
    parameters: *document
    get:
      operationId: diff
      summary: Compare two versions, or two documents; by default, the last change
      parameters:
        - {name: from, in: query, schema: &revision {$ref: "#/components/schemas/Revision"}, description: "By default the version before `to` or, with `with`, the current one"}
        - {name: to, in: query, schema: *revision, description: By default the current version}
        - {name: with, in: query, schema: {type: string}, description: "Another NAMESPACE/DATAID, which `to` is then a version of"}
      responses:
        "200": {description: The difference, content: {application/json: {schema: {$ref: "#/components/schemas/Diff"}}}}
        default: *problem
  /v1/docs/{ns}/{id}/blame:
    parameters: *document
    get:
      operationId: blame
      summary: The version that gave each key its current value
      parameters: [{name: key, in: query, schema: {type: string}, description: Only this key}]
      responses:
        "200":
          description: In the document's order
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [keys]
                properties:
                  keys:
                    type: array
                    items: {$ref: "#/components/schemas/KeyOrigin"}
        default: *problem
  /v1/docs/{ns}/{id}/rollback:
    parameters: *document
    post:
      operationId: rollback
      summary: Publish a kept version as a new one
      parameters: [{name: version, in: query, required: true, schema: *revision}, *message, *ifMatch, *once, *dryRun, *propose]
      responses: *published
  /v1/docs/{ns}/{id}/clone:
    parameters: *document
    post:
      operationId: clone
      summary: Copy the text and format to a document that does not exist, or that If-Match describes
      parameters: [{name: to, in: query, required: true, schema: {type: string}, description: NAMESPACE/DATAID}, *atVersion, *message, *ifMatch, *once, *dryRun, *propose]
      responses: *published
  /v1/docs/{ns}/{id}/draft:
    parameters: *document
    post:
      operationId: tryDraft
      summary: Check a text and make key edits to it, as a write would, without storing anything
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                content: {type: string}
                format: {$ref: "#/components/schemas/Format"}
                edits:
                  type: array
                  maxItems: 100
                  items: {$ref: "#/components/schemas/KeyEdit"}
      responses:
        "200":
          description: The edited text, or the first fault of the text or of an edit
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/CheckedDraft"
                  - type: object
                    additionalProperties: false
                    required: [fault]
                    properties:
                      fault: {$ref: "#/components/schemas/Fault"}
        default: *problem
  /v1/rules:
    get:
      operationId: listRules
      summary: The documents that are public or have an address rule, among those that the caller administers
      responses:
        "200":
          description: By name
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [rules]
                properties:
                  rules:
                    type: array
                    items: {$ref: "#/components/schemas/DocumentRule"}
        default: *problem
  /v1/docs/{ns}/{id}/access:
    parameters: *document
    get:
      operationId: getRule
      summary: Whether the document is public, and which addresses may read it
      responses:
        "200": {description: The rule, content: {application/json: {schema: {$ref: "#/components/schemas/StoredRule"}}}}
        default: *problem
    put:
      operationId: putRule
      summary: Replace the rule
      parameters: [*once]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}
      responses: &written
        "200": {$ref: "#/components/responses/Written"}
        default: *problem
  /v1/txn:
    post:
      operationId: transact
      summary: Change many documents at one revision, or none
      parameters: [*message, *once, *dryRun, *propose]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [ops]
              properties:
                message: {type: string}
                ops:
                  type: array
                  items: {$ref: "#/components/schemas/Operation"}
      responses: *published
  /v1/search:
    get:
      operationId: search
      summary: Documents whose name, keys or values contain a text, in either case
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: namespace, in: query, schema: {type: string}}
        - *after
        - *limit
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [results]
                properties: {results: {type: array, items: {$ref: "#/components/schemas/Hit"}}, next: *next}
        default: *problem
  /v1/me:
    get:
      operationId: me
      summary: The caller's name, grants and address
      responses:
        "200":
          description: The caller
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Caller"}
        default: *problem
  /v1/me/password:
    put:
      operationId: changePassword
      summary: Change one's own password, which ends one's logins
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [old, new], properties: {old: {type: string}, new: {type: string}}}}}
      responses: *written
  /v1/users:
    get:
      operationId: listUsers
      summary: All users
      responses:
        "200":
          description: By name
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [users]
                properties:
                  users:
                    type: array
                    items: {$ref: "#/components/schemas/User"}
        default: *problem
    post:
      operationId: createUser
      summary: Create a user, with a name, a password, and either grants or one role with its scopes
      parameters: [*once]
      requestBody: &user
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                name: {type: string}
                password: {type: string}
                grants: &grants {type: array, items: {$ref: "#/components/schemas/Grant"}}
                role: &role {$ref: "#/components/schemas/Role"}
                scopes: &scopes {$ref: "#/components/schemas/Scopes"}
      responses: *written
  /v1/users/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    patch:
      operationId: changeUser
      summary: Replace a user's password, grants or both
      parameters: [*once]
      requestBody: *user
      responses: *written
    delete:
      operationId: deleteUser
      summary: Delete a user
      parameters: [*once]
      responses: *written
  /v1/tokens:
    get:
      operationId: listTokens
      summary: The tokens whose scopes the caller administers
      responses:
        "200":
          description: Oldest first
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [tokens]
                properties:
                  tokens:
                    type: array
                    items: {$ref: "#/components/schemas/Token"}
        default: *problem
    post:
      operationId: createToken
      summary: Create a token
      parameters: [*once]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, role, scopes]
              properties:
                name: {type: string}
                role: *role
                scopes: *scopes
                secret: {type: string, description: Adopts a token that existing clients already hold}
                expires: &time {$ref: "#/components/schemas/Time"}
                lifetime: {type: string, description: "Instead of expires, such as 720h"}
      responses:
        "200":
          description: The token. Its secret is shown once, so the answer to a retry has none
          content:
            application/json:
              schema: {$ref: "#/components/schemas/IssuedToken"}
        default: *problem
  /v1/tokens/{id}:
    delete:
      operationId: revokeToken
      summary: Revoke a token
      parameters: [{name: id, in: path, required: true, schema: {type: string}}, *once]
      responses: *written
  /v1/audit:
    get:
      operationId: audit
      summary: Changes to users, tokens, rules and the cluster, newest first
      parameters: [*after, *limit]
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [events]
                properties:
                  next: *next
                  events:
                    type: array
                    items: {$ref: "#/components/schemas/AuditEvent"}
        default: *problem
  /v1/schemas:
    get:
      operationId: listSchemas
      summary: The documents and views that have a schema, among those that the caller may read
      responses:
        "200":
          description: By name
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [schemas]
                properties:
                  schemas:
                    type: array
                    items: {$ref: "#/components/schemas/SchemaEntry"}
        default: *problem
  /v1/docs/{ns}/{id}/schema:
    parameters: *document
    get:
      operationId: getSchema
      summary: The document's JSON Schema, as it was written
      parameters: &readingSchema [*consistency, *ifNoneMatch]
      responses: &schemaText
        "200": {description: The schema, headers: *versioned, content: {application/json: {}}}
        "304": *unchanged
        default: *problem
    put:
      operationId: putSchema
      summary: Attach a JSON Schema, which every later write must satisfy; 422 if today's content does not
      parameters: &writingSchema [{name: charset, in: query, schema: {type: string}}, *ifMatch, *once]
      requestBody: *text
      responses: *written
    delete:
      operationId: deleteSchema
      summary: Remove the document's schema
      parameters: [*ifMatch, *once]
      responses: *written
  /v1/config/{ns}/{profiles}/schema:
    parameters: [*ns, *profiles]
    get:
      operationId: getViewSchema
      summary: The merged view's JSON Schema, as it was written
      parameters: *readingSchema
      responses: *schemaText
    put:
      operationId: putViewSchema
      summary: Attach a JSON Schema to the merged result of these profiles; 422 if today's does not satisfy it
      parameters: *writingSchema
      requestBody: *text
      responses: *written
    delete:
      operationId: deleteViewSchema
      summary: Remove the view's schema
      parameters: [*ifMatch, *once]
      responses: *written
  /v1/docs/{ns}/{id}/clients:
    parameters: *document
    get:
      operationId: listClients
      summary: The clients of a document on every node, with the version that each holds
      responses: &holders
        "200":
          description: By name and address
          content:
            application/json:
              schema: {$ref: "#/components/schemas/ClientList"}
        default: *problem
  /v1/config/{ns}/{profiles}/clients:
    parameters: [*ns, *profiles]
    get:
      operationId: listViewClients
      summary: The clients of each of a merged view's documents
      responses: *holders
  /v1/reports:
    post:
      operationId: report
      summary: Say which versions this client has applied or rejected; Keelson-Client is required
      parameters: [*client, *labels]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [reports]
              properties:
                reports:
                  type: array
                  maxItems: 1000
                  items: {$ref: "#/components/schemas/Report"}
      responses: *ok
  /v1/rollouts:
    get:
      operationId: listRollouts
      summary: Each readable document's rollout in progress, or else its last
      responses:
        "200":
          description: Newest first, without their content
          content:
            application/json:
              schema: {type: object, additionalProperties: false, required: [rollouts], properties: {rollouts: {type: array, items: &rollout {$ref: "#/components/schemas/Rollout"}}}}
        default: *problem
  /v1/docs/{ns}/{id}/rollout:
    parameters: *document
    get:
      operationId: getRollout
      summary: The rollout in progress, or else the last
      responses:
        "200": {description: The rollout, content: {application/json: {schema: *rollout}}}
        default: *problem
    post:
      operationId: startRollout
      summary: Serve a candidate to some clients. The version in the answer is the rollout's id
      parameters: *writing
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/RolloutPlan"
                - type: object
                  properties:
                    content: {type: string, description: The candidate's text}
                    format: {$ref: "#/components/schemas/Format"}
                    key: {type: string, description: "Instead of content: the one key to set"}
                    value: {type: string}
                    part: &part {$ref: "#/components/schemas/Part"}
                    string: {type: boolean}
      responses: *published
  /v1/docs/{ns}/{id}/rollout/widen:
    parameters: *document
    post:
      operationId: widenRollout
      summary: Raise the percentage, or add labels or addresses
      parameters: &step [{name: rollout, in: query, schema: *revision, description: Only if the rollout in progress has this id}, *once]
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Audience"}}}}
      responses: *written
  /v1/docs/{ns}/{id}/rollout/promote:
    parameters: *document
    post:
      operationId: promoteRollout
      summary: Publish the candidate to everyone
      parameters: *step
      responses: *written
  /v1/docs/{ns}/{id}/rollout/abort:
    parameters: *document
    post:
      operationId: abortRollout
      summary: Take the canaries back to the stable text
      parameters: *step
      requestBody: {content: {application/json: {schema: {type: object, properties: {reason: {type: string}}}}}}
      responses: *written
  /v1/review:
    get:
      operationId: listReviewed
      summary: The namespaces that require review, among those in which the caller has a role
      responses:
        "200":
          description: By name
          content: {application/json: {schema: {type: object, additionalProperties: false, required: [namespaces], properties: {namespaces: {type: array, items: {type: string}}}}}}
        default: *problem
  /v1/review/{ns}:
    put:
      operationId: putReview
      summary: Require a second person's approval for changes in the namespace, or lift that rule
      parameters: [*ns, *once]
      requestBody: {required: true, content: {application/json: {schema: {type: object, required: [required], properties: {required: {type: boolean}}}}}}
      responses: *written
  /v1/proposals:
    get:
      operationId: listProposals
      summary: The proposals whose documents the caller may all read
      responses:
        "200":
          description: Newest first, without their previews
          content:
            application/json:
              schema: {type: object, additionalProperties: false, required: [proposals], properties: {proposals: {type: array, items: &proposal {$ref: "#/components/schemas/Proposal"}}}}
        default: *problem
  /v1/proposals/{id}:
    parameters: &proposalID [{name: id, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getProposal
      summary: A proposal and, while it is open, its diff against today's documents
      responses:
        "200": {description: The proposal, content: {application/json: {schema: *proposal}}}
        default: *problem
  /v1/proposals/{id}/approve:
    parameters: *proposalID
    post:
      operationId: approveProposal
      summary: Publish it, or start its rollout. It takes a user other than its author; 412 if a base has moved
      parameters: [*once]
      requestBody: &comment {content: {application/json: {schema: {type: object, properties: {comment: {type: string}}}}}}
      responses: *published
  /v1/proposals/{id}/decline:
    parameters: *proposalID
    post:
      operationId: declineProposal
      summary: Close it unpublished; from its author, that withdraws it
      parameters: [*once]
      requestBody: *comment
      responses: *published
  /v1/proposals/{id}/renew:
    parameters: *proposalID
    post:
      operationId: renewProposal
      summary: Replace one's own proposal with a new one that makes the same edits to today's documents
      parameters: [*once]
      requestBody: *comment
      responses: *published
components:
  securitySchemes:
    bearer: {type: http, scheme: bearer, description: A login or an access token}
    basic: {type: http, scheme: basic}
    tokens: {type: apiKey, in: header, name: X-Config-Token, description: "Access tokens with commas between, whose grants add up"}
  parameters:
    ns: {name: ns, in: path, required: true, schema: {type: string}, description: The namespace}
    id: {name: id, in: path, required: true, schema: {type: string}, description: The dataId}
    version: {name: version, in: query, schema: *revision, description: A kept version instead of the current one}
    message: {name: message, in: query, schema: {type: string}, description: Kept in history}
    after: {name: after, in: query, schema: {type: string}, description: The `next` of the page before}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000}}
    consistency:
      name: consistency
      in: query
      schema: {type: string, enum: [linearizable, local]}
      description: The default is local for /v1/config and /v1/watch, and linearizable elsewhere
    ifMatch: {name: If-Match, in: header, schema: {type: string}, description: 'A version in quotes, * for any, or "0" for absent'}
    ifNoneMatch: {name: If-None-Match, in: header, schema: {type: string}, description: "A version in quotes; on a write, * creates only"}
    idempotencyKey: {name: Idempotency-Key, in: header, schema: {type: string, maxLength: 255}, description: A retry within 10 minutes applies nothing new}
    dryRun: {name: dry-run, in: query, schema: {type: boolean}, description: "Change nothing, and answer with a Preview"}
    propose: {name: propose, in: query, schema: {type: boolean}, description: Leave the change for a second person to approve}
    client: {name: Keelson-Client, in: header, schema: {type: string, maxLength: 255}, description: "This instance's name, by which it is listed and picked for a percentage"}
    labels: {name: Keelson-Labels, in: header, schema: {type: string, maxLength: 1024}, description: "KEY=VALUE, with commas between"}
    stable: {name: stable, in: query, schema: {type: boolean}, description: "For tools, and programs that read only once: be neither listed as a client nor served a candidate"}
  headers:
    ETag: {required: true, schema: {type: string, pattern: '^"\d+"$'}, description: The version}
    Stale: {schema: {type: string, enum: ["true"]}, description: This node is out of touch with a leader}
  responses:
    OK:
      description: It is so
      content: {application/json: {schema: {type: object, additionalProperties: false, required: [status], properties: {status: {type: string, enum: [ok]}}}}}
    Written:
      description: The write was applied, and this node's reads show it
      headers: {ETag: {$ref: "#/components/headers/ETag"}}
      content:
        application/json:
          schema: &applied {$ref: "#/components/schemas/Applied"}
    Published:
      description: The new version, which this node's reads show; or with `propose` a proposal, and with `dry-run` a preview
      headers: {ETag: {schema: {type: string, pattern: '^"\d+"$'}, description: "The version, if there is one"}}
      content:
        application/json:
          schema:
            oneOf:
              - *applied
              - {$ref: "#/components/schemas/Proposed"}
              - $ref: "#/components/schemas/DryRun"
    Problem:
      description: An RFC 9457 problem
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
  schemas:
    Problem:
      type: object
      additionalProperties: false
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        detail: {type: string}
        line: {type: integer}
        column: {type: integer}
        code:
          type: string
          enum: [invalid_request, unauthenticated, forbidden, address_refused, not_found, method_not_allowed, already_exists, refused,
            idempotency_key_reused, rollout_in_progress, review_required, version_mismatch, too_large, capacity_exceeded, invalid_content,
            schema_violation, overloaded, internal, unavailable, wrong_cluster, outcome_unknown]
        violations:
          type: array
          description: Up to 20 keys that break a schema
          items: {$ref: "#/components/schemas/Violation"}
    Revision: {type: integer, format: int64, minimum: 0}
    Time: {type: string, format: date-time}
    Next: {type: string, description: "Present if there is another page; send it as `after`"}
    Format: {type: string, enum: [properties, yaml, hocon, json, toml, dotenv, text, binary]}
    Part: {type: integer, minimum: 1, description: The number of a part. It is left out for a document that is one part without a condition}
    Condition: {type: string, description: The profiles that a part is for. It is left out if the part always counts}
    PartKeys:
      type: array
      items: {$ref: "#/components/schemas/PartKey"}
    Role: {type: string, enum: [reader, editor, admin]}
    Scopes: {type: array, items: {type: string, description: "NAMESPACE/DATAID, NAMESPACE/*, or * for everything"}}
    Grant: {type: object, additionalProperties: false, required: [role, scopes], properties: {role: *role, scopes: *scopes}}
    Rule:
      type: object
      additionalProperties: false
      properties:
        public: {type: boolean}
        allow: {type: array, items: {type: string, description: "An address, FIRST-LAST, a CIDR block, or localhost"}}
    StoredRule:
      description: A Rule as a reply has it, with every property
      allOf:
        - $ref: "#/components/schemas/Rule"
        - {type: object, required: [public, allow], properties: {public: {type: boolean}, allow: {type: array, items: {type: string}}}}
    Version:
      type: object
      required: [version, author, time, message, deleted, format, size]
      properties:
        version: *revision
        author: {type: string}
        time: *time
        message: {type: string}
        deleted: {type: boolean}
        format: {$ref: "#/components/schemas/Format"}
        size: {type: integer}
    DocumentVersion:
      type: object
      required: [namespace, dataId, version]
      properties: {namespace: {type: string}, dataId: {type: string}, version: *revision}
    Diff:
      type: object
      additionalProperties: false
      required: [from, to, text, keys]
      properties:
        from: &documentVersion {$ref: "#/components/schemas/DocumentVersion"}
        to: *documentVersion
        text: {type: string, description: A unified diff}
        keys: &keyChanges
          type: array
          items: {$ref: "#/components/schemas/KeyChange"}
    Source: {allOf: [*documentVersion, {type: object, required: [value], properties: {value: {type: string}}}]}
    Explanation:
      type: object
      required: [version, keys]
      properties:
        version: *revision
        keys:
          type: array
          items: {$ref: "#/components/schemas/ExplainedKey"}
    Hit:
      type: object
      additionalProperties: false
      required: [namespace, dataId, version, inName, matches, omitted]
      properties:
        namespace: {type: string}
        dataId: {type: string}
        version: *revision
        inName: {type: boolean}
        omitted: {type: integer, description: Matches past the first hundred}
        matches:
          type: array
          items: {$ref: "#/components/schemas/Match"}
    Update:
      type: object
      additionalProperties: false
      required: [revision, changes]
      properties:
        revision: *revision
        reset: {type: boolean, description: "This is the full state, and anything not in it does not exist"}
        withheld: {type: array, items: {type: string}, description: "In a reset, the documents that only their address rules keep from their admin"}
        changes:
          type: array
          items:
            oneOf:
              - $ref: "#/components/schemas/DocumentChange"
              - $ref: "#/components/schemas/ViewChange"
    Candidates: {type: array, items: *revision, description: The ids of the rollouts whose candidates this version holds. A rejection counts only if it repeats them}
    Preview:
      type: object
      additionalProperties: false
      required: [ok, reviewRequired, changes]
      properties:
        ok: {type: boolean}
        problem: {$ref: "#/components/schemas/Problem"}
        reviewRequired: {type: boolean}
        changes:
          type: array
          description: Empty if the change is too faulty to compare
          items: {$ref: "#/components/schemas/PreviewedChange"}
        warnings: &warnings {type: array, items: {type: string}}
        affected: {type: integer, description: "In a dry run, how many clients would get the change; `clients` has the first 100"}
        clients: &clients {type: array, items: {$ref: "#/components/schemas/Client"}}
        incomplete: &incomplete {type: array, items: {type: string}, description: "Nodes that did not answer, or have too many clients to list"}
    Client:
      type: object
      additionalProperties: false
      required: [name, address, protocol, labels, agent, user, document, node, connected, seen, version, canary]
      properties:
        name: {type: string, description: Empty if it gave none}
        address: {type: string}
        protocol: {type: string, enum: [native, seata, duic, spring]}
        labels: {type: string}
        agent: {type: string}
        user: {type: string, description: The name of its credential}
        document: {type: string}
        node: {type: string}
        connected: {type: boolean, description: "False if it has read within the hour, but is not watching"}
        seen: *time
        version: {type: integer, format: int64, description: "The last that it was sent, or 0 if that is no longer kept"}
        canary: {type: boolean}
        status: &status {type: string, enum: [applied, rejected]}
        reason: {type: string}
        reportedVersion: *revision
    Audience:
      type: object
      description: The clients that any one of its parts selects
      properties:
        percent: &percent {type: number, minimum: 0, maximum: 100}
        labels: &labelList {type: array, items: {type: string, description: "KEY=VALUE; every client has name=ITS-NAME"}}
        addresses: &addressList {type: array, items: {type: string, description: As in a Rule}}
    RolloutPlan:
      allOf:
        - $ref: "#/components/schemas/Audience"
        - {type: object, properties: {threshold: {type: integer, minimum: 1, maximum: 100, default: 1, description: So many canaries' rejections abort it}}}
    StoredPlan:
      description: A RolloutPlan as a reply has it, with every property
      type: object
      additionalProperties: false
      required: [percent, labels, addresses, threshold]
      properties: {percent: *percent, labels: *labelList, addresses: *addressList, threshold: {type: integer}}
    Rollout:
      type: object
      additionalProperties: false
      required: [id, namespace, dataId, state, percent, labels, addresses, threshold, base, format, author, message, started, rejections]
      properties:
        id: *revision
        namespace: {type: string}
        dataId: {type: string}
        state: {type: string, enum: [active, promoted, aborted]}
        percent: *percent
        labels: *labelList
        addresses: *addressList
        threshold: {type: integer}
        base: {type: integer, format: int64, description: The document's version before it began}
        format: {$ref: "#/components/schemas/Format"}
        author: {type: string}
        approvedBy: {type: string}
        message: {type: string}
        started: *time
        rejections:
          type: array
          items: {type: object, additionalProperties: false, required: [client, reason, time], properties: {client: {type: string}, reason: {type: string}, time: *time}}
        ended: *time
        endedBy: {type: string}
        reason: {type: string, description: Why it was aborted}
        content: {type: string, description: "The candidate, unless it was promoted"}
    Proposal:
      type: object
      additionalProperties: false
      required: [id, state, author, person, message, time, changes, stale]
      properties:
        id: {type: string}
        state: {type: string, enum: [open, approved, declined, withdrawn, renewed]}
        author: {type: string}
        person: {type: string, description: "Who may not approve it: the author, or the maker of the author's token"}
        message: {type: string}
        time: *time
        changes:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [namespace, dataId, op, base]
            properties:
              namespace: {type: string}
              dataId: {type: string}
              op: {type: string, enum: [put, delete, set-key, delete-key]}
              key: {type: string}
              part: *part
              string: {type: boolean}
              format: {$ref: "#/components/schemas/Format"}
              base: {type: integer, format: int64, description: "The version that it changes, or 0 for a new document"}
        rollout: {$ref: "#/components/schemas/StoredPlan"}
        stale: {type: boolean, description: "A base has moved, so it must be renewed"}
        decidedBy: {type: string}
        decided: *time
        comment: {type: string}
        renewedAs: {type: string}
        preview: {$ref: "#/components/schemas/Preview"}
    Cluster:
      type: object
      additionalProperties: false
      required: [id, self, leader, term, clusterVersion, nodes]
      properties:
        id: {type: string}
        self: {type: string, description: The node that answered}
        leader: {type: string, description: Empty while there is none}
        term: {type: integer, format: int64}
        clusterVersion: {type: integer, description: The version that the whole cluster speaks. It rises once every member has been upgraded}
        nodes:
          type: array
          items: {$ref: "#/components/schemas/Member"}
    Member:
      type: object
      additionalProperties: false
      required: [id, address, raftAddress, role, engine, revision, lag, watchers, healthy, state]
      properties:
        id: {type: string}
        address: {type: string, description: "The HTTP host:port"}
        raftAddress: {type: string}
        role: {type: string, enum: [leader, follower, non-voter]}
        engine: {type: string}
        version: {type: string, description: Its release of Keelson; absent for one that does not answer}
        maxClusterVersion: {type: integer, description: The latest cluster version that it speaks; absent for one that does not answer}
        revision: *revision
        lag: {type: integer, format: int64, description: Revisions behind the node that is furthest; 0 for one that does not answer}
        watchers: {type: integer, description: Watches open on the node}
        healthy: {type: boolean}
        state:
          type: string
          description: Its health as a code. A node of an earlier release is only healthy or unhealthy
          enum: [healthy, catching_up, no_leader, storage_failed, log_failed, stalled, diverged, stopping, unreachable, unhealthy]
        reason: {type: string, description: Why it is not healthy}
        alarm: {type: string, description: "Another cluster that claims this one's place. It does not make the node unhealthy"}
    Verification:
      type: object
      additionalProperties: false
      required: [ok, revision, nodes]
      properties:
        ok: {type: boolean}
        revision: {$ref: "#/components/schemas/Revision"}
        nodes:
          type: array
          items: {type: object, additionalProperties: false, required: [id, hash], properties: {id: {type: string}, hash: {type: string}, problem: {type: string}}}
    Session:
      type: object
      additionalProperties: false
      required: [token, expires]
      properties: {token: {type: string}, expires: {$ref: "#/components/schemas/Time"}}
    Caller:
      type: object
      additionalProperties: false
      required: [name, grants, address]
      properties: {name: {type: string}, grants: *grants, address: {type: string}}
    User:
      type: object
      additionalProperties: false
      required: [name, grants, created]
      properties: {name: {type: string}, grants: *grants, created: *time}
    Token:
      type: object
      additionalProperties: false
      required: [id, name, role, scopes, created, createdBy]
      properties: {id: {type: string}, name: {type: string}, role: *role, scopes: *scopes, expires: *time, created: *time, createdBy: {type: string}}
    IssuedToken:
      type: object
      additionalProperties: false
      required: [id]
      properties: {id: {type: string}, token: {type: string}, warnings: *warnings}
    AuditEvent:
      type: object
      additionalProperties: false
      required: [revision, time, actor, action, target]
      properties:
        revision: *revision
        time: *time
        actor: {type: string}
        address: {type: string}
        action: {type: string}
        target: {type: string}
        detail: {type: string}
    DocumentRule:
      type: object
      additionalProperties: false
      required: [namespace, dataId, public, allow]
      properties: {namespace: {type: string}, dataId: {type: string}, public: {type: boolean}, allow: {type: array, items: {type: string}}}
    ListedDocument: {allOf: [*version, {type: object, required: [dataId], properties: {dataId: {type: string}}}]}
    KeyOrigin:
      allOf:
        - *version
        - type: object
          required: [key, orEarlier]
          properties:
            key: {type: string}
            part: *part
            condition: &condition {$ref: "#/components/schemas/Condition"}
            orEarlier: {type: boolean, description: Older versions may have been dropped}
    PartKey: {type: object, additionalProperties: false, required: [key, value], properties: {key: {type: string}, value: {type: string}, part: *part, condition: *condition}}
    KeyChange:
      type: object
      additionalProperties: false
      required: [key, change]
      properties: {key: {type: string}, change: {type: string, enum: [added, changed, removed]}, old: {type: string}, new: {type: string}, part: *part, condition: *condition}
    KeyEdit: {type: object, required: [op, key], properties: {op: {type: string, enum: [set, delete]}, key: {type: string}, value: {type: string}, part: *part, string: {type: boolean}}}
    CheckedDraft:
      type: object
      additionalProperties: false
      required: [content, format, keys]
      properties:
        content: {type: string}
        format: {$ref: "#/components/schemas/Format"}
        keys: {type: array, description: Pairs of a flat key and its value, items: {type: array, minItems: 2, maxItems: 2, items: {type: string}}}
        parts: {$ref: "#/components/schemas/PartKeys"}
        warnings: {type: array, items: {type: string}}
    Fault: {type: object, additionalProperties: false, required: [detail], properties: {detail: {type: string}, line: {type: integer}, column: {type: integer}}}
    Operation:
      type: object
      required: [op, namespace, dataId]
      properties:
        op: {type: string, enum: [put, delete]}
        namespace: {type: string}
        dataId: {type: string}
        content: {type: string}
        format: {$ref: "#/components/schemas/Format"}
        ifVersion: {type: integer, format: int64, description: "0: the document must not exist"}
    Applied: {type: object, additionalProperties: false, required: [version], properties: {version: *revision, warnings: *warnings}}
    Proposed: {type: object, additionalProperties: false, required: [proposal], properties: {proposal: *proposal, warnings: *warnings}}
    DryRun:
      allOf:
        - $ref: "#/components/schemas/Preview"
        - {type: object, required: [affected, clients, incomplete], properties: {affected: {type: integer}, clients: *clients, incomplete: *incomplete}}
    PreviewedChange:
      type: object
      additionalProperties: false
      required: [namespace, dataId, version, deleted, format, content, diff, keys]
      properties:
        namespace: {type: string}
        dataId: {type: string}
        version: {type: integer, format: int64, description: "The current one, or 0 for a new document"}
        deleted: {type: boolean}
        format: {$ref: "#/components/schemas/Format"}
        content: {type: string}
        diff: {type: string}
        keys: *keyChanges
    Violation:
      type: object
      additionalProperties: false
      required: [document, key, rule, problem]
      properties:
        document: {type: string}
        line: {type: integer, description: "Of the key or, for a missing one, of its parent"}
        key: {type: string}
        rule: {type: string, description: The schema's keyword}
        problem: {type: string}
    SchemaEntry: {type: object, additionalProperties: false, required: [version], properties: {document: {type: string}, view: {type: string}, version: *revision}}
    DocumentChange:
      type: object
      additionalProperties: false
      required: [namespace, dataId, version, deleted, format, content]
      properties:
        namespace: {type: string}
        dataId: {type: string}
        version: *revision
        deleted: {type: boolean}
        format: {$ref: "#/components/schemas/Format"}
        content: {type: string}
        candidates: &candidates {$ref: "#/components/schemas/Candidates"}
    ViewChange:
      type: object
      additionalProperties: false
      required: [view, version, deleted]
      properties:
        view: {type: string}
        version: *revision
        deleted: {type: boolean, description: A profile does not exist}
        values: {description: The merged tree}
        annotations:
          type: object
          description: What JSON cannot say of the values, by flat key
          additionalProperties: false
          properties:
            tags: {type: object, additionalProperties: {type: string}, description: "YAML's tags, such as !Ref"}
            variables: {type: object, additionalProperties: {type: boolean}, description: "The keys from dotenv documents, which name their variables as written"}
        error: {type: string, description: Why there are no values}
        candidates: *candidates
    ExplainedKey:
      allOf:
        - $ref: "#/components/schemas/Source"
        - type: object
          required: [key, overrides]
          properties: {key: {type: string}, removed: {type: boolean}, overrides: {type: array, items: {$ref: "#/components/schemas/Source"}}}
    Match: {type: object, additionalProperties: false, required: [value], properties: {key: {type: string}, line: {type: integer}, value: {type: string}, part: *part, condition: *condition}}
    ClientList:
      type: object
      additionalProperties: false
      required: [clients, incomplete]
      properties:
        clients: *clients
        incomplete: *incomplete
    Report:
      type: object
      required: [version, status]
      properties:
        doc: {type: string, description: NAMESPACE/DATAID}
        view: {type: string, description: "Instead of doc: NAMESPACE/PROFILE,PROFILE"}
        version: *revision
        candidates: *candidates
        status: *status
        reason: {type: string, description: The first 500 bytes are kept}
