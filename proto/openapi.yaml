# What the OpenAPI file says beyond the protos and their routes.
openapiOptions:
  file:
    - file: sluice/v1/classifier.proto
      option:
        info:
          title: Sluice
          description: The unary calls of sluice.v1, as HTTP and JSON.
          version: v1
        securityDefinitions:
          security:
            token:
              type: TYPE_API_KEY
              in: IN_HEADER
              name: Authorization
              description: The word Bearer, a space and a token. Needed only if the server has --tokens.
        security:
          - securityRequirement:
              token: {}
