openapi: 3.0.3
info:
  title: Keelson's routes for duic's clients
  version: "1"
  description: >-
    Any node answers from its own memory. A public document needs no credential.
    A node that cannot serve yet closes the connection.
  license: {name: Apache-2.0}
security:
  - {}
  - tokens: []
  - bearer: []
  - basic: []
paths:
  /api/v1/apps/{name}/{profiles}:
    parameters: &view
      - &name {name: name, in: path, required: true, description: The namespace, schema: {type: string}}
      - &profiles {name: profiles, in: path, required: true, description: "Up to 32, with commas between. Each must exist", schema: {type: string}}
    get:
      operationId: getConfig
      summary: The merged document. The later profile wins
      responses:
        "200":
          description: The values, with their types
          headers:
            X-Duic-Config-State: {required: true, schema: {$ref: "#/components/schemas/State"}}
          content: &values
            application/json:
              schema:
                oneOf:
                  - {type: object}
                  - {type: array, items: {nullable: true}}
        default: &error {$ref: "#/components/responses/Error"}
  /api/v1/apps/{name}/{profiles}/{key}:
    parameters:
      - *name
      - *profiles
      - {name: key, in: path, required: true, description: "A path through maps, such as logo.top", schema: {type: string}}
    get:
      operationId: getKey
      summary: One part of the merged document
      responses:
        "200":
          description: 'A map or a list as it is, a scalar as `{"value": …}`, and `{}` for a key that is absent'
          content: *values
        default: *error
  /api/v1/apps/states/{name}/{profiles}:
    parameters: *view
    get:
      operationId: getState
      summary: The state, which changes whenever one of the profiles does
      responses: &state
        "200":
          description: The current state
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [state]
                properties: {state: {$ref: "#/components/schemas/State"}}
        default: *error
  /api/v1/apps/watches/{name}/{profiles}:
    parameters: *view
    get:
      operationId: watchState
      summary: The state, once it differs from the one given, or after 30 seconds
      parameters:
        - {name: state, in: query, description: The state that the client holds, schema: {type: string}}
      responses: *state
  /api/v1/ssc/{name}/{profiles}:
    parameters: *view
    get:
      operationId: getSources
      summary: One flat source for each profile, in the request's order, in which Spring lets the first win
      responses:
        "200":
          description: The sources
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [name, profiles, state, propertySources]
                properties:
                  name: {type: string}
                  profiles: {type: array, items: {type: string}}
                  state: {$ref: "#/components/schemas/State"}
                  propertySources:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [name, source]
                      properties: {name: {type: string}, source: {type: object}}
        default: *error
  /api/health:
    get:
      operationId: getHealth
      summary: Whether this node is caught up and in touch with a leader
      security: []
      responses:
        "200":
          description: It is
          content: &health
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [status]
                properties: {status: {type: string, enum: [UP, DOWN]}, description: {type: string}}
        "503":
          description: It is not, and `description` says why
          content: *health
components:
  securitySchemes:
    tokens: {type: apiKey, in: header, name: X-Config-Token, description: "Access tokens, with commas between"}
    bearer: {type: http, scheme: bearer}
    basic: {type: http, scheme: basic}
  schemas:
    State: {type: string, pattern: "^v[0-9]+$", example: v42}
  responses:
    Error:
      description: >-
        400 with the code 999 for no profiles, 1000 for an unknown one, or 1005 for documents that cannot be merged.
        401 for a missing or wrong token, 403 for an address that may not read, and 429 with the code 1429.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [code, message]
            properties: {code: {type: integer}, message: {type: string}}
