# Each target needs only Go, and sets up the rest in .tools/ through install/with-tools.

# The kernel knows the runtimes of Go 1.26 and 1.27. Any other Go fetches the pinned one, and builds with that.
# Bindings and lint always use the older, so that the code needs nothing of the newer.
PINNED_GO := go1.26.8
LOCAL_GO  := $(shell go env GOVERSION 2>/dev/null)
ifeq ($(filter go1.26.% go1.27.%,$(LOCAL_GO)),)
export GOTOOLCHAIN := $(PINNED_GO)
endif
ifeq ($(filter go1.26.%,$(LOCAL_GO)),)
generate lint: export GOTOOLCHAIN := $(PINNED_GO)
endif

LAB  := bash install/with-tools lab
TEST := bash install/with-tools test

NOTEBOOKS ?= $(wildcard notebooks/*.ipynb)
EXECUTE   := jupyter nbconvert --execute --ExecutePreprocessor.record_timing=False

# WITH names further Go packages for cells to import. Their modules and bindings are kept here.
EXTRA := $(CURDIR)/.tools/with
BIN   := bin

# Property tests draw the same cases on every run. `make test RAPID_SEED=0` draws new ones.
export RAPID_SEED ?= 1

# The compiler and the linter run faster with more memory. The tests keep the default.
ROOMY := GOGC=400

# make lint has run vet already.
GOTEST := $(TEST) go test -count=1 -timeout 20m -vet=off

# The packages that start goroutines of their own, or are called from several.
CONCURRENT := ./kernel/... ./interp ./interp/internal/engine ./interp/internal/stdio
# Of these packages, only some tests do.
PARTLY_CONCURRENT := ./lib/display ./lib/cachesim ./lib/cachesim/internal/trace
CONCURRENT_TESTS  := Cores|Workers|Order|Interrupt|Truncated|Progress|Update|RateLimited

.PHONY: help build kernelspec lab report notebooks screenshots bench generate tools lint race test vulncheck dist clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

build: ## Build bin/loopbook
ifdef WITH
	cd interp/internal/bindings && go run ./gen -with "$(EXTRA)" -- $(WITH)
endif
	$(ROOMY) go build $(if $(WITH),-modfile "$(EXTRA)/go.mod" -overlay "$(EXTRA)/overlay.json") -o "$(BIN)/" ./cmd/loopbook

kernelspec: build
	"$(BIN)/loopbook" install --prefix .tools

lab: kernelspec ## Open JupyterLab on the tour; WITH="PACKAGE..." adds Go packages
	$(LAB) jupyter lab notebooks/tour.ipynb --ServerApp.root_dir=. $(if $(filter 0,$(shell id -u)),--allow-root) $(LABFLAGS)

report: kernelspec ## Run the notebooks, and write them to report/ as HTML
	$(LAB) $(EXECUTE) --to html --output-dir report $(NOTEBOOKS)

notebooks: kernelspec ## Run the notebooks, and save their outputs in place
	$(LAB) $(EXECUTE) --to notebook --inplace --coalesce-streams $(NOTEBOOKS)

screenshots: ## Save pictures of the notebooks in JupyterLab, light and dark, in report/
	$(TEST) go test -count=1 -timeout 30m ./e2e -run TestScreenshots -screenshots report \
		$(addprefix -notebook ,$(NOTEBOOKS))

bench: kernelspec ## Time everyday cells beside ipykernel
	$(TEST) python e2e/python/bench_cells.py

generate: ## Regenerate the cells' bindings after a change to lib/
	go generate ./...

tools:
	$(TEST) true

lint: ## Run the static checks
	$(ROOMY) go vet ./...
	$(ROOMY) $(TEST) golangci-lint run
	$(TEST) ruff check
	$(TEST) ruff format --check
	$(TEST) mypy
	cd interp/internal/bindings && go run ./gen -check

race: ## Run the concurrent packages' tests under the race detector
	$(ROOMY) go build -race $(CONCURRENT) $(PARTLY_CONCURRENT)
	$(GOTEST) -race -short $(CONCURRENT)
	$(GOTEST) -race -short -run '$(CONCURRENT_TESTS)' $(PARTLY_CONCURRENT)

# Setting up waits on the network, so it runs beside the compiler. Later stages reuse what that compiled.
test: ## Run every check
	$(MAKE) --no-print-directory -j 2 tools build
	$(MAKE) --no-print-directory lint
	$(GOTEST) ./...
	$(MAKE) --no-print-directory race

vulncheck: ## Look for known vulnerabilities, in a database that is on the network
	go run golang.org/x/vuln/cmd/govulncheck@v1.11.0 ./...

dist: ## Build archives for Linux, macOS and Windows in dist/
	go run ./install/dist $(PLATFORMS)

clean: ## Remove all that the other targets made
	rm -rf bin dist report .tools
