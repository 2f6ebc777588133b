BIN := $(CURDIR)/.tools/bin
INSTALL := $(CURDIR)/scripts/install-tools
EMULATED := $(CURDIR)/scripts/with-emulator
MODULES = $(shell find . \( -name '.?*' -o -name testdata -o -name cdk.out \) -prune -o -name go.mod -exec dirname {} \;)
SHELL_SCRIPTS = $(shell git grep -lIE --untracked '^.!.*[/ ](ba)?sh$$' -- ':!*.md' ':!*.go' ':!*/testdata/*')
VERSION ?= $(shell git describe --tags --always --dirty)

.PHONY: help run test test-race test-aws test-browser soak bench lint vuln dist

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-22s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: ## Start the demo: a job every 5 s, with a counter that survives a restart
	@# Under `go run`, a Ctrl-C would count as a failure.
	go build -o .tools/counter ./examples/counter
	.tools/counter dev

test: ## Run the tests that need only Go
	go test ./...

test-race: ## Run them under the race detector
	go test -race -timeout 20m ./...

test-aws: ## Test on an AWS emulator, and check the template with cdk-nag and cfn-lint (needs Python, Node.js, Java and Maven)
	$(INSTALL) aws cdk cfn-lint
	packages=$$(scripts/tagged-packages aws) && $(EMULATED) go test -tags aws -count 1 -timeout 25m $$packages
	cd infra && $(EMULATED) go test -tags aws -count 1 -timeout 25m ./...

test-browser: ## Test the console in Chromium (needs Python too)
	$(EMULATED) go test -tags browser,aws -count 1 ./internal/console/...

soak: ## Run the long simulation
	go test -tags soak -timeout 0 -run Soak ./internal/sim ./internal/cli

bench: ## Benchmark beside the peers
	cd bench && ./run

lint: ## Lint Go and the scripts (needs shellcheck)
	$(INSTALL) golangci-lint
	for module in $(MODULES); do \
		(cd $$module && go vet -tags aws,browser,soak ./... && $(BIN)/golangci-lint run) || exit; \
	done
	shellcheck $(SHELL_SCRIPTS)
	internal/console/lint/run
	bench/java/build

vuln: ## Look for known vulnerabilities (needs vuln.go.dev)
	$(INSTALL) govulncheck
	for module in $(MODULES); do $(BIN)/govulncheck -C $$module ./... || exit; done

dist: ## Build the CLI's archives in dist/; set VERSION to name them
	scripts/dist '$(VERSION)'

include localstack/localstack.mk
