package e2e

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	. "example.com/callscript/internal/test/testkit"
)

const notifies = `return Webhook({ url: vars.to, emailErrorsTo: "ops@example.com" }).branch;`

func TestADamagedStoreIsNotUp(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"traces.db", "deliveries.db"} {
		s := serve(t, files{"s.js": "return 1;", ".callscript/" + file: strings.Repeat("not a database ", 1000)})
		s.await("/v1/limits", "databaseUp", "false")
		Contains(t, s.get("/metrics").body, "callscript_database_up 0")
		Equal(t, s.run("s", "").at("output"), "1")
		Must(t, os.Remove(filepath.Join(s.dir, ".callscript", file)))
		s.await("/v1/limits", "databaseUp", "true")
	}
}

func TestTracesLeaveRoomForDeliveries(t *testing.T) {
	t.Parallel()
	disk := os.Getenv("CALLSCRIPT_TEST_SMALL_DISK")
	if disk == "" {
		Missing(t, "a file system of 32 MB that it may fill, in CALLSCRIPT_TEST_SMALL_DISK")
	}
	dir, err := os.MkdirTemp(disk, "")
	Must(t, err)
	t.Cleanup(func() { Must(t, os.RemoveAll(dir)) })
	s := serve(t, files{"callscript.yaml": loopback + "dataDir: " + dir, "large.js": `return "x ".repeat(100000);`, "notify.js": notifies})
	to := fmt.Sprintf(`{"to":%q}`, NewUpstream(t).URL)
	for n := range 300 {
		id := s.run("large", "").at("id")
		if n%10 == 0 {
			s.await("/v1/runs/"+id, "id", id)
			Equal(t, s.run("notify", to).at("output"), "Queued")
		}
	}
	Equal(t, s.get("/v1/limits").at("databaseUp"), "true")

	// Something else takes what is left, and then all that the traces give up.
	filler, err := os.Create(filepath.Join(dir, "filler"))
	Must(t, err)
	defer filler.Close()
	Eventually(t, "the store is full", func() bool {
		_, _ = filler.Write(make([]byte, 1<<20))
		s.run("large", "")
		return s.get("/v1/limits").at("databaseUp") == "false"
	})
	Must(t, filler.Truncate(0))
	s.await("/v1/limits", "databaseUp", "true")
	Equal(t, s.run("notify", to).at("output"), "Queued")
}

// behindPgBouncer returns the URL of a new database behind a PgBouncer that pools transactions.
func behindPgBouncer(t *testing.T) string {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		Missing(t, "pgbouncer")
	}
	database, err := url.Parse(Postgres(t))
	Must(t, err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	Must(t, free.Close())
	_, port, _ := net.SplitHostPort(free.Addr().String())
	password, _ := database.User.Password()
	settings := WriteFile(t, filepath.Join(t.TempDir(), "pgbouncer.ini"), fmt.Sprintf(`[databases]
* = host=%s port=%s user=%s password='%s'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
`, database.Hostname(), database.Port(), database.User.Username(), cmp.Or(password, "none"), port))
	arguments := []string{settings}
	if os.Geteuid() == 0 {
		arguments = []string{"--user", "nobody", settings} // it refuses to stay root
	}
	ctx, stop := context.WithCancel(context.Background())
	var log syncBuffer
	command := exec.CommandContext(ctx, program, arguments...)
	command.Stderr = &log
	Must(t, command.Start())
	t.Cleanup(func() { stop(); _ = command.Wait() })
	Eventually(t, "PgBouncer listens", func() bool { return strings.Contains(log.String(), "process up") })
	database.Host, database.RawQuery = free.Addr().String(), "sslmode=disable"
	return database.String()
}

func TestReplicasBehindPgBouncer(t *testing.T) {
	t.Parallel()
	project := files{"callscript.yaml": loopback + "database: " + behindPgBouncer(t), "s.js": notifies}
	replicas := []*served{serve(t, project), serve(t, project)}
	to := fmt.Sprintf(`{"to":%q}`, Serve(t, Reply(http.StatusOK, "")))
	var all sync.WaitGroup
	for n := range 10 {
		all.Go(func() {
			for range 20 {
				Equal(t, replicas[n%2].run("s", to).at("output"), "Queued")
			}
		})
	}
	all.Wait()
	awaitReplicas(replicas)
	for _, s := range replicas {
		s.await("/v1/deliveries?state=delivered&limit=500", "deliveries.#", "200")
		s.await("/v1/runs?limit=500", "runs.#", "200")
		Lacks(t, s.log.String(), "SQLSTATE")
	}
}

func TestASharedDatabaseNeedsAKey(t *testing.T) {
	t.Parallel()
	noServer := "database: postgres:///example?host=" + t.TempDir()
	dir := files{"callscript.yaml": noServer, "s.js": notifies}.writeTo(t, t.TempDir())
	for _, arguments := range []string{"serve --listen 127.0.0.1:0", "run s.js", "deliveries work"} {
		command := exec.CommandContext(t.Context(), "callscript", strings.Fields(arguments)...)
		command.Dir, command.Env = dir, append(os.Environ(), "CALLSCRIPT_KEY=")
		out, err := command.CombinedOutput()
		FailsWith(t, err, "exit status 2")
		Contains(t, string(out), "CALLSCRIPT_KEY", "openssl rand")
	}
}
