// A proxy on the loopback that makes each round trip longer, as a network does:
//
//   delay PORT MICROSECONDS
//
// It prints the port that it listens on. Bytes on their way to PORT are held back, each for the same
// time, so requests that are sent together wait together. Replies pass at once.
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

struct chunk {
  struct chunk *next;
  long due_ns, length;
  char bytes[];
};

static long now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

// Returns when the client has left. A chunk of no bytes stands for that.
static void hold_back(int from, int to, long delay_ns) {
  static char buffer[1 << 18];
  struct chunk *first = NULL, *last = NULL;
  struct pollfd input = {from, POLLIN};
  for (;;) {
    long wait_ns = first ? first->due_ns - now_ns() : 0;
    struct timespec wait = {wait_ns / 1000000000L, wait_ns % 1000000000L};
    if (first && wait_ns <= 0) {
      struct chunk *due = first;
      if (due->length == 0 || write(to, due->bytes, due->length) != due->length) return;
      first = due->next;
      free(due);
    } else if (ppoll(&input, 1, first ? &wait : NULL, NULL) > 0) {
      long length = read(from, buffer, sizeof buffer);
      if (length <= 0) length = 0, input.fd = -1;
      struct chunk *added = malloc(sizeof *added + length);
      *added = (struct chunk){NULL, now_ns() + delay_ns, length};
      memcpy(added->bytes, buffer, length);
      last = first ? (last->next = added) : (first = added);
    }
  }
}

static void pass_on(int from, int to) {
  static char buffer[1 << 18];
  for (long length; (length = read(from, buffer, sizeof buffer)) > 0 && write(to, buffer, length) == length;) {}
}

int main(int count, char **given) {
  if (count != 3) return fputs("The top of delay.c says how to run it.\n", stderr), 2;
  struct sockaddr_in own = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}}, target = own;
  socklen_t size = sizeof own;
  target.sin_port = htons(atoi(given[1]));
  int listener = socket(AF_INET, SOCK_STREAM, 0), on = 1;
  if (bind(listener, &own, size) || listen(listener, 64) || getsockname(listener, &own, &size)) return perror("listen"), 1;
  printf("%d\n", ntohs(own.sin_port));
  fflush(stdout);
  signal(SIGCHLD, SIG_IGN);
  prctl(PR_SET_TIMERSLACK, 1);
  for (int client; (client = accept(listener, NULL, NULL)) >= 0; close(client)) {
    if (fork() != 0) continue;
    int server = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(server, &target, size)) return perror("connect"), 1;
    setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (fork() == 0) pass_on(server, client);
    else hold_back(client, server, 1000 * atol(given[2]));
    shutdown(client, SHUT_RDWR);
    shutdown(server, SHUT_RDWR);
    return 0;
  }
  return perror("accept"), 1;
}
