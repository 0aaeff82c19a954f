/* Lets one process at a time read a lock file, change it and write it back. */
#pragma once

/* Waits for the file, and gives a handle for lock_release. A missing file is made, empty. One that
 * cannot be opened for writing is not held. */
int lock_hold(const char *path);

/* Removes a file that is still empty. */
void lock_release(const char *path, int handle);
